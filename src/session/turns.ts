// Where a lane's turns begin, and which of them were undone.
import type { AsrRecord, Message } from '../asr/model.js';
import { isInjected, isPrompt } from './messages.js';

export interface TurnSummary {
  /** The record that opened it. */
  recordId: string;
  turnId?: string;
  at?: number;
  prompt?: string;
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
    ? origin !== 'queued'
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

/** Plain data, so that it can be saved. */
export interface TurnState {
  turns: TurnSummary[];
  /** The messages to which an undo can go back, each with the number of turns that began before it. */
  inputs: { recordId: string; turnsBefore: number }[];
  lastHasRequests: boolean;
  /** What the agent told the model since the last request, which may turn out to have started a turn. */
  notice?: Message;
}

export const noTurns = (): TurnState => ({ turns: [], inputs: [], lastHasRequests: false });

export class Turns {
  constructor(
    private readonly state: TurnState,
    private readonly excerptOf: (message: Message) => string,
  ) {}

  /** Takes a message in the user's role. Returns the turn that it opens, if any. */
  input(message: Message, at: number | undefined): TurnSummary | undefined {
    const { state } = this;
    const { id: recordId, origin, turnId, local } = message;
    if (origin === 'compaction') this.#current(recordId, at).compactions++;
    if (origin === 'notice' || local?.source?.startsWith('system_trigger'))
      state.notice ??= { ...message, native: undefined };
    if (!isInjected(message)) state.inputs.push({ recordId, turnsBefore: state.turns.length });
    return opensTurn(message) ? this.#open({ recordId, turnId, at, prompt: this.excerptOf(message) }) : undefined;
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

  undo(from: string | undefined): void {
    const [first] = takenBack(this.state.inputs, ({ recordId }) => recordId, from);
    for (const turn of first ? this.state.turns.slice(first.turnsBefore) : []) turn.undone = true;
  }

  #open(start: Omit<TurnSummary, 'compactions' | 'agents'>): TurnSummary {
    const turn = { ...start, compactions: 0, agents: [] };
    this.state.lastHasRequests = false;
    this.state.turns.push(turn);
    return turn;
  }

  #current(recordId: string, at: number | undefined): TurnSummary {
    return this.state.turns.at(-1) ?? this.#open({ recordId, at });
  }
}
