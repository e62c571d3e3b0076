// Where a lane's turns begin, and what became of each.
import { isCopy, type AsrRecord, type Inference, type LaneEvent, type Message, type Outcome } from '../asr/model.js';
import { isInjected, isPrompt, isSteer, isSummary } from './messages.js';

export interface TurnSummary {
  /** The record that opened it. */
  recordId: string;
  turnId?: string;
  at?: number;
  prompt?: string;
  outcome: Outcome;
  compactions: number;
  /** The agents that it started or resumed. */
  agents: string[];
  /** An undo took it back. Its requests were made all the same. */
  undone?: true;
}

/** An input that starts a turn: a prompt, a parent's task, a slash command or a scheduled prompt. */
export function opensTurn(record: AsrRecord): boolean {
  if (record.type !== 'message' || record.role !== 'user') return false;
  const { author, origin } = record;
  return isPrompt(record)
    ? !isSteer(record)
    : origin === 'prompt' ||
        (origin === undefined && author === 'agent') ||
        origin === 'scheduled' ||
        (origin === 'command' && author === 'harness');
}

/** What an undo takes back of a lane's items: all from the one that it names. */
export function takenBack<Item>(
  items: readonly Item[],
  idOf: (item: Item) => string,
  from: string | undefined,
): Item[] {
  const start = items.findLastIndex((item) => idOf(item) === from);
  return start < 0 ? [] : items.slice(start);
}

/** This state is plain data, so that it can be saved. */
export interface TurnState {
  turns: TurnSummary[];
  /** The messages to which an undo can go back, each with the number of turns that began before it. */
  inputs: { recordId: string; turnsBefore: number }[];
  lastHasRequests: boolean;
  /** The last turn may have only its messages here, as in imported or copied history. */
  lastIsBare?: boolean;
  /** A record has said how the last turn ended. */
  lastIsEnded: boolean;
  /** The header declares our notes, so a turn whose end they do not state is unfinished rather than unknown. */
  hasNotes: boolean;
  /** What the agent told the model since the last request, which may turn out to have started a turn. */
  notice?: Message;
}

export const noTurns = (): TurnState => ({
  turns: [],
  inputs: [],
  lastHasRequests: false,
  lastIsEnded: false,
  hasNotes: true,
});

/** A reply that ends for one of these reasons leaves its turn open. */
const GOES_ON = /^(?:tool_use|tool_calls|function_call|error|interrupted|paused?|pause_turn)$/;
const ENDINGS = new Set<string>(['failed', 'cancelled', 'blocked']);

export class Turns {
  constructor(
    private readonly state: TurnState,
    private readonly excerptOf: (message: Message) => string,
  ) {}

  /** Takes a message in the user's role. Returns the turn that it opens, if any. */
  input(message: Message, at: number | undefined): TurnSummary | undefined {
    const { state } = this;
    const { id: recordId, origin, turnId, local } = message;
    if (isSummary(message)) this.#current(recordId, at).compactions++;
    // Such a summary has taken the place of the replies, so their absence says nothing of how a turn ended.
    for (const turn of local?.replacesNothing ? state.turns : [])
      if (turn.outcome === 'unfinished') turn.outcome = 'unknown';
    if (origin === 'notice' || local?.mayStartTurn) state.notice ??= { ...message, native: undefined };
    if (!isInjected(message)) state.inputs.push({ recordId, turnsBefore: state.turns.length });
    if (!opensTurn(message)) return undefined;
    const turn = this.#open({ recordId, turnId, at, prompt: this.excerptOf(message) });
    // Of imported and copied history, only the messages may be here.
    state.lastIsBare ||= message.origin === undefined || isCopy(message);
    if (state.lastIsBare) turn.outcome = 'unknown';
    return turn;
  }

  /** Takes the end of a request, after `request`. Without a record of the turn's end, its last reply decides. */
  replied({ local: { purpose, finishReason, outcome } = {}, stopReason }: Inference): void {
    const { hasNotes, lastIsEnded, turns } = this.state;
    const turn = turns.at(-1);
    if (!turn || purpose !== undefined || lastIsEnded) return;
    const reason = hasNotes ? finishReason : stopReason;
    if (reason !== undefined && !outcome && !GOES_ON.test(reason)) turn.outcome = 'completed';
    else if (!hasNotes) turn.outcome = outcome ? 'failed' : 'unknown';
    else if (turn.outcome !== 'cancelled') turn.outcome = 'unfinished';
  }

  /** Takes a reply in a stream without notes, where only its status may say how the turn ended. */
  replyStatus({ status, phase }: Message & { phase?: string }): void {
    const turn = this.state.turns.at(-1);
    const outcome = status === 'error' ? 'failed' : status === 'interrupted' ? 'cancelled' : undefined;
    if (turn) turn.outcome = outcome ?? (phase === 'final' ? 'completed' : turn.outcome);
  }

  event(event: LaneEvent): void {
    const { state } = this;
    const turn = state.turns.at(-1);
    if (event.kind === 'undo') this.#undo(event.from);
    if (!turn || state.lastIsEnded) return;
    if (event.kind === 'turn-cancel' && turn.outcome !== 'completed') turn.outcome = 'cancelled';
    else if (event.kind === 'turn-ended')
      turn.outcome = ENDINGS.has(event.reason) ? (event.reason as Outcome) : 'unknown';
    // Kimi's importer calls every turn completed.
    else if (event.kind === 'turn-completed' && (state.lastHasRequests || !state.lastIsBare))
      turn.outcome = 'completed';
    state.lastIsEnded = event.kind === 'turn-ended' || event.kind === 'turn-completed';
  }

  /** A damaged line may have been the turn's end. */
  gap(): void {
    const turn = this.state.turns.at(-1);
    if (turn?.outcome === 'unfinished') turn.outcome = 'unknown';
  }

  /** Takes a request, or a session's total. Returns the index of its turn. */
  request({ id, turnId }: Pick<AsrRecord, 'id' | 'turnId'>, at: number | undefined): number {
    const { state } = this;
    const { notice, turns } = state;
    const last = turns.at(-1);
    // An agent starts some turns by itself, with no input that would open one here.
    if (last && state.lastHasRequests && turnId !== undefined && turnId !== (last.turnId ?? turnId))
      this.#open({ recordId: notice?.id ?? id, at, prompt: notice && this.excerptOf(notice) });
    state.notice = undefined;
    const turn = this.#current(id, at);
    turn.turnId = turnId ?? turn.turnId;
    state.lastHasRequests ||= turnId !== undefined;
    return turns.length - 1;
  }

  /** Takes note of an agent that the current turn starts or resumes. */
  calls(agentId: string): void {
    const agents = this.state.turns.at(-1)?.agents;
    if (agents && !agents.includes(agentId)) agents.push(agentId);
  }

  #undo(from: string | undefined): void {
    const [first] = takenBack(this.state.inputs, ({ recordId }) => recordId, from);
    for (const turn of first ? this.state.turns.slice(first.turnsBefore) : []) turn.undone = true;
  }

  #open(start: Omit<TurnSummary, 'outcome' | 'compactions' | 'agents'>): TurnSummary {
    const outcome = this.state.hasNotes ? 'unfinished' : 'unknown';
    const turn: TurnSummary = { ...start, outcome, compactions: 0, agents: [] };
    this.state.lastHasRequests = this.state.lastIsEnded = false;
    this.state.lastIsBare = !this.state.hasNotes;
    this.state.turns.push(turn);
    return turn;
  }

  #current(recordId: string, at: number | undefined): TurnSummary {
    return this.state.turns.at(-1) ?? this.#open({ recordId, at });
  }
}

export type TurnMember = Pick<AsrRecord, 'id' | 'inferenceId' | 'turnId'>;

/** Tells the turn of each of a lane's records, which it must be given in order. Some may be left out. */
export function turnFinder(turns: readonly TurnSummary[]): (record: TurnMember) => TurnSummary | undefined {
  const byOpener = new Map(turns.map(({ recordId }, index) => [recordId, index]));
  let at = -1;
  return ({ id, inferenceId, turnId }) => {
    // The record that opened a turn of the agent's own may be one of those left out.
    const isNext = turnId !== undefined && turnId === turns[at + 1]?.turnId && turnId !== turns[at]?.turnId;
    at = Math.max(at, byOpener.get(id) ?? byOpener.get(inferenceId ?? '') ?? (isNext ? at + 1 : at));
    return turns[at];
  };
}
