// Makes a lane's summary from its records.
import {
  AGENT_LANE,
  isCopy,
  type AsrRecord,
  type Gap,
  type Inference,
  type LaneEvent,
  type Loss,
  type Message,
  type Session,
  type SessionInfo,
} from '../asr/model.js';
import { agentNameOf, MAIN, parseSessionRef } from '../asr/reference.js';
import { toMillis } from '../base/time.js';
import { firstAfterGreetings } from './greeting.js';
import type { LaneSummary, ModelName } from './lane-summary.js';
import { isLimit } from './limits.js';
import { excerpt, isPrompt, ownParts, withoutLeadingTag } from './messages.js';
import { hasUsage, packRequest, requestsOf } from './request.js';
import type { RecordSink } from './sink.js';
import { noTurns, Turns, type TurnState } from './turns.js';

/** Gives what a summary keeps of a prompt or an error. */
export type Shortener = (texts: readonly string[]) => string;

export function withoutTag(texts: readonly string[]): string {
  const text = texts.join('\n');
  return withoutLeadingTag(text) || text;
}

/** All that a summariser knows. Plain data, so that it can be saved. */
export interface SummariserState extends TurnState {
  summary: LaneSummary;
  losses: Loss[];
  hasReplies: boolean;
  /** The last request was refused for a limit, which the end of its turn then says again. */
  lastWasLimit?: boolean;
  /** The session's totals, as last stated. */
  total?: Pick<SessionInfo, 'id' | 'usage' | 'cost'> & { at?: number };
}

function emptyState(agentId: string): SummariserState {
  const flags = { hasState: false, unmarkedCopies: false, unrecordedSteps: false, newerProtocol: false };
  const turnState = noTurns();
  const summary = { agentId, prompts: 0, gaps: [], ...flags, models: [], turns: turnState.turns, requests: [] };
  return { ...turnState, summary, losses: [], hasReplies: false };
}

const MOST_FAULTS = 20;

export class Summariser implements RecordSink {
  readonly #state: SummariserState;
  readonly #turns: Turns;
  #isEnded = false;

  /** `start` is the lane's agent ID, or what an earlier summariser of the lane saved. */
  constructor(
    start: string | SummariserState,
    private readonly shorten: Shortener = (texts) => excerpt(withoutTag(texts)),
  ) {
    this.#state = typeof start === 'string' ? emptyState(start) : start;
    this.#turns = new Turns(this.#state, (message) => this.#excerptOf(message));
  }

  /** A copy that later records leave alone. */
  save(): SummariserState {
    const { summary, inputs } = this.#state;
    // Requests and inputs never change once they are made, and are most of a long lane's state.
    const copy = structuredClone({ ...this.#state, inputs: [], summary: { ...summary, requests: [] } });
    return { ...copy, inputs: [...inputs], summary: { ...copy.summary, requests: [...summary.requests] } };
  }

  /** The summary. Ask for it after the last record. */
  end(): LaneSummary {
    if (!this.#state.hasNotes && !this.#isEnded) this.#endWithoutNotes();
    this.#isEnded = true;
    return this.#state.summary;
  }

  add(record: AsrRecord): void {
    const { summary, hasNotes } = this.#state;
    const { local } = record;
    if (!hasNotes) this.#time(record.ts);
    if (record.type === 'inference') this.#request(record);
    else if (record.type === 'message') this.#message(record);
    else if (record.type === 'gap') this.#gap(record);
    else if (record.type === 'session') this.#header(record);
    else if (record.type === 'session_info') this.#info(record);
    else if (record.type === AGENT_LANE) this.#tail(record);
    if (!local) return;
    summary.newerProtocol ||= local.event?.kind === 'newer-protocol';
    if (local.event) this.#event(record, local.event);
    for (const agentId of local.agents ?? []) this.#turns.calls(agentId);
    if (local.absentAgents)
      summary.absentAgents = [...new Set([...(summary.absentAgents ?? []), ...local.absentAgents])];
  }

  #event(record: AsrRecord, event: LaneEvent): void {
    this.#turns.event(event);
    const isNew =
      event.kind === 'step-failed' ||
      (event.kind === 'turn-ended' && event.reason === 'failed' && !this.#state.lastWasLimit);
    if (isNew) this.#failure(record, event, () => this.#indexOf({}));
    if (event.kind === 'turn-ended' || event.kind === 'turn-completed') this.#state.lastWasLimit = false;
  }

  #failure(record: AsrRecord, error: Inference['error'], model: () => number): void {
    const { summary } = this.#state;
    this.#state.lastWasLimit = error !== undefined && isLimit(error);
    if (!this.#state.lastWasLimit || isCopy(record)) return;
    const at = this.#time(record.ts);
    const [turn, message] = [this.#turns.request({ id: record.id }, at), this.shorten([error?.message ?? ''])];
    (summary.limitHits ??= []).push({ recordId: record.id, at, turn, model: model(), message });
  }

  #header(header: Session): void {
    const { parent, title, cwd, startedAt, missing, local } = header;
    const state = this.#state;
    state.hasNotes = local?.hasNotes === true;
    if (!state.hasNotes) {
      this.#time(header.endedAt);
      state.losses = [...state.losses, ...missing];
      state.summary.agentName = agentNameOf(header.agent.name);
    }
    const linked = parent?.kind === 'subagent' && state.hasNotes ? parseSessionRef(parent.session) : undefined;
    Object.assign(state.summary, {
      parentId: local?.parentId ?? linked?.agentId,
      title: this.#title(title),
      cwd,
      formerCwd: local?.formerCwd,
      forkOf: local?.forkOf,
      startedAt: this.#time(startedAt),
      unmarkedCopies: missing.includes('copies'),
    });
  }

  #info(info: SessionInfo): void {
    const state = this.#state;
    const { id, title, usage, cost, missing = [] } = info;
    state.losses = [...new Set([...state.losses, ...missing])];
    if (title !== undefined) state.summary.title = this.#title(title);
    const at = this.#time(info.endedAt) ?? toMillis(info.ts);
    if ((usage ?? cost) && !isCopy(info))
      state.total = { id, at, usage: usage ?? state.total?.usage, cost: cost ?? state.total?.cost };
  }

  #gap({ reason, local: { line = 0, fault } = {} }: Gap): void {
    const { summary } = this.#state;
    summary.gaps.push(line);
    if (reason === 'not_retained') summary.lostRecords = (summary.lostRecords ?? 0) + 1;
    this.#turns.gap();
    if (fault !== undefined && (summary.faults ??= []).length < MOST_FAULTS)
      summary.faults.push({ line, cause: fault });
  }

  #tail({ local }: AsrRecord): void {
    const { summary, losses } = this.#state;
    // Kimi also writes the state when a session is opened, renamed or archived.
    if (summary.agentId === MAIN && summary.turns.every(({ at }) => at === undefined)) this.#time(local?.updatedAt);
    summary.hasState = local?.hasState === true;
    summary.unrecordedSteps = losses.includes('usage') && requestsOf(summary).every(hasUsage);
    if (summary.agentId !== MAIN) return;
    summary.unmarkedCopies ||= summary.forkOf === undefined && local?.isCopiedFolder === true;
    const listed = local?.listedAgents ?? [];
    const trimmed = listed.length === 1 && losses.includes('subagents');
    summary.listedAgents = trimmed ? [...new Set(summary.turns.flatMap(({ agents }) => agents))] : listed;
  }

  /** A stated total counts only for what the lane's own requests do not say (ASR-038). */
  #endWithoutNotes(): void {
    const { summary, losses, total, hasReplies } = this.#state;
    const own = requestsOf(summary).filter(({ inherited }) => !inherited);
    const usage = own.some((request) => (request.inputTokens ?? request.outputTokens) !== undefined)
      ? undefined
      : total?.usage;
    const cost = own.some((request) => request.cost) ? undefined : total?.cost;
    if (total && (usage ?? cost)) {
      const at = total.at ?? summary.lastActivity;
      const place = { recordId: total.id, at, turn: this.#turns.request(total, at), model: this.#indexOf({}) };
      const flags = { inherited: false, failed: false, compaction: false, isTotal: true };
      summary.requests.push(packRequest({ ...usage, ...place, ...flags, cost }));
    }
    if (usage && usage.includesSubagents !== false)
      summary.totalCoversSubagents = usage.includesSubagents ? 'yes' : 'unknown';
    const lacksRequests = usage !== undefined || losses.includes('usage') || (hasReplies && own.length === 0);
    summary.unrecordedSteps = losses.includes('excerpt') || (lacksRequests && !hasUsage(usage) && own.every(hasUsage));
    summary.unmarkedCopies = losses.includes('copies');
    // A stream that promises no snapshot has none to lose.
    summary.hasState = true;
  }

  #message(message: Message): void {
    const { summary, hasNotes } = this.#state;
    this.#state.hasReplies ||= message.role === 'assistant' && !isCopy(message);
    if (!hasNotes && message.role === 'assistant') this.#turns.replyStatus(message);
    if (message.role !== 'user') return;
    const turn = this.#turns.input(message, this.#time(message.ts));
    if (!isPrompt(message)) return;
    const prompt = turn?.prompt ?? this.#excerptOf(message);
    if (prompt) summary.firstPrompt = firstAfterGreetings([summary.firstPrompt ?? prompt, prompt], String);
    // A subagent gets its task in the user's role too.
    const mayBeTask = !hasNotes && summary.parentId !== undefined && message.author === undefined;
    if (!isCopy(message) && !mayBeTask) summary.prompts++;
  }

  #request(inference: Inference): void {
    const { id, usage, cost, model, local } = inference;
    const at = this.#time(inference.ts);
    const modelIndex = this.#indexOf({
      requested: model?.requested,
      alias: local?.modelAlias,
      served: local?.servedModel,
    });
    this.#state.summary.requests.push(
      packRequest({
        recordId: id,
        at,
        turn: this.#turns.request(inference, at),
        model: modelIndex,
        inherited: isCopy(inference),
        failed: local?.outcome !== undefined && usage === undefined,
        compaction: local?.purpose === 'compaction',
        isTotal: false,
        inputTokens: usage?.inputTokens,
        cacheReadTokens: usage?.cacheReadTokens,
        cacheWriteTokens: usage?.cacheWriteTokens,
        outputTokens: usage?.outputTokens,
        cost,
      }),
    );
    this.#turns.replied(inference);
    this.#failure(inference, inference.error, () => modelIndex);
  }

  #indexOf(model: ModelName): number {
    const { models } = this.#state.summary;
    const index = models.findIndex(
      ({ requested, alias, served }) =>
        requested === model.requested && alias === model.alias && served === model.served,
    );
    return index < 0 ? models.push(model) - 1 : index;
  }

  #time(ts: string | undefined): number | undefined {
    const { summary } = this.#state;
    const at = ts === undefined ? undefined : Date.parse(ts);
    if (at !== undefined && at > (summary.lastActivity ?? -1)) summary.lastActivity = at;
    return at;
  }

  #title(title: string | undefined): string | undefined {
    return (title && withoutLeadingTag(title)) || undefined;
  }

  #excerptOf(message: Message): string {
    return this.shorten(ownParts(message).flatMap((part) => (part.type === 'text' ? [part.text] : [])));
  }
}
