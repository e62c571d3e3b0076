// What `list` and `usage` need of a lane: small enough to cache, and made from the ASR model alone.
import { AGENT_LANE, isCopy, type AsrRecord, type Inference, type Loss, type Message } from '../asr/model.js';
import { parseSessionRef } from '../asr/reference.js';
import type { Diagnostic } from '../base/diagnostics.js';
import type { Sink } from '../kimi/lines/lane.js';
import { kimiRedactor } from '../kimi/redaction/redactor.js';
import { listedAgents, MAIN } from '../kimi/state.js';
import { readLanes } from './lanes.js';
import { COMPACTION, COPY, FAILED, hasUsage, type RequestSummary } from './request.js';
import { ExcerptRedactor, type Consultation } from './secrets-excerpts.js';
import { needsCleaning } from './secrets-scan.js';
import type { SessionSource } from './shelf.js';
import { excerpt, isPrompt, opensTurn, ownParts } from './text.js';

export interface TurnSummary {
  /** The record that opened it. */
  recordId: string;
  turnId?: string;
  at?: number;
  prompt?: string;
  compactions: number;
  /** The agents that it started or resumed. */
  agents: string[];
}

export interface LaneSummary {
  agentId: string;
  parentId?: string;
  title?: string;
  cwd?: string;
  forkOf?: string;
  startedAt?: number;
  lastActivity?: number;
  /** Without copies. */
  prompts: number;
  firstPrompt?: string;
  /** The lines that are gaps. */
  gaps: number[];
  hasState: boolean;
  /** On `main`: the agents that the state lists, or, of a trimmed state, those that this lane names. */
  listedAgents?: string[];
  /** A fork with no marker, or a copied folder: some of it may be another session's. */
  unmarkedCopies: boolean;
  /** Steps that show a model call, but no record of it to count. */
  unrecordedSteps: boolean;
  newerProtocol: boolean;
  models: { requested?: string; alias?: string }[];
  turns: TurnSummary[];
  requests: RequestSummary[];
}

export class Summariser implements Sink {
  readonly summary: LaneSummary;
  #turnHasRequests = false;
  readonly #losses: Loss[] = [];
  /** What Kimi told the model since the last request, which may turn out to have started a turn. */
  #notice?: Message;

  /** `redact` is for skimmed lanes, whose text is as Kimi wrote it. */
  constructor(
    agentId: string,
    private readonly redact?: ExcerptRedactor,
  ) {
    const flags = { hasState: false, unmarkedCopies: false, unrecordedSteps: false, newerProtocol: false };
    this.summary = { agentId, prompts: 0, gaps: [], ...flags, models: [], turns: [], requests: [] };
  }

  add(record: AsrRecord): void {
    const { summary } = this;
    const { local } = record;
    if (record.type === 'inference') this.#request(record);
    else if (record.type === 'message' && record.role === 'user') this.#input(record);
    else if (record.type === 'gap') summary.gaps.push(local?.line ?? 0);
    else if (record.type === 'session') {
      const { parent, title, cwd, startedAt, missing } = record;
      const parentId = parent?.kind === 'subagent' ? parseSessionRef(parent.session)?.agentId : undefined;
      Object.assign(summary, {
        parentId,
        title: title && (this.redact?.title(title) ?? title),
        cwd: cwd && (this.redact?.path(cwd) ?? cwd),
        forkOf: local?.forkOf,
        startedAt: this.#time(startedAt),
      });
      summary.unmarkedCopies = missing.includes('copies');
    } else if (record.type === 'session_info') this.#losses.push(...(record.missing ?? []));
    else if (record.type === AGENT_LANE) this.#tail(record);
    summary.newerProtocol ||= local?.event?.kind === 'newer-protocol';
    const agents = summary.turns.at(-1)?.agents;
    for (const agentId of local?.agents ?? []) if (agents && !agents.includes(agentId)) agents.push(agentId);
  }

  #tail({ kimi, local }: AsrRecord): void {
    const { summary } = this;
    const { sessionId, state } = kimi?.lane ?? {};
    this.#time(local?.updatedAt);
    summary.hasState = state !== undefined;
    summary.unrecordedSteps = this.#losses.includes('usage') && summary.requests.every(hasUsage);
    if (summary.agentId !== MAIN) return;
    summary.unmarkedCopies ||= summary.forkOf === undefined && (state?.id ?? sessionId) !== sessionId;
    const listed = listedAgents(state);
    const trimmed = listed.length === 1 && this.#losses.includes('subagents');
    summary.listedAgents = trimmed ? [...new Set(summary.turns.flatMap(({ agents }) => agents))] : listed;
  }

  #time(ts: string | undefined): number | undefined {
    const at = ts === undefined ? undefined : Date.parse(ts);
    if (at !== undefined && at > (this.summary.lastActivity ?? -1)) this.summary.lastActivity = at;
    return at;
  }

  #input(message: Message): void {
    const { summary } = this;
    const [typed, opens, at] = [isPrompt(message), opensTurn(message), this.#time(message.ts)];
    if (message.origin === 'compaction') this.#currentTurn(message, at).compactions++;
    if (message.origin === 'notice' || message.local?.source?.startsWith('system_trigger')) this.#notice ??= message;
    if (!typed && !opens) return;
    const prompt = this.#excerptOf(message);
    if (typed && prompt) summary.firstPrompt ??= prompt;
    if (typed && !isCopy(message)) summary.prompts++;
    if (opens) this.#openTurn({ recordId: message.id, turnId: message.turnId, at, prompt, compactions: 0, agents: [] });
  }

  #request(inference: Inference): void {
    const { models, turns, requests } = this.summary;
    const { id, usage = {}, local, turnId } = inference;
    const at = this.#time(inference.ts);
    // Kimi starts some turns by itself, with no input that would open one here.
    const last = turns.at(-1);
    if (last && this.#turnHasRequests && turnId !== undefined && turnId !== (last.turnId ?? turnId)) {
      const notice = this.#notice;
      this.#openTurn({
        recordId: notice?.id ?? id,
        at,
        prompt: notice && this.#excerptOf(notice),
        compactions: 0,
        agents: [],
      });
    }
    this.#notice = undefined;
    const turn = this.#currentTurn(inference, at);
    turn.turnId = turnId ?? turn.turnId;
    this.#turnHasRequests ||= turnId !== undefined;

    const [requested, alias] = [inference.model?.requested, local?.modelAlias];
    let model = models.findIndex((known) => known.requested === requested && known.alias === alias);
    if (model < 0) model = models.push({ requested, alias }) - 1;
    const failed = local?.outcome !== undefined && inference.usage === undefined;
    const flags =
      (isCopy(inference) ? COPY : 0) | (failed ? FAILED : 0) | (local?.purpose === 'compaction' ? COMPACTION : 0);
    const { inputTokens = null, cacheReadTokens = null, cacheWriteTokens = null, outputTokens = null } = usage;
    requests.push([
      id,
      at ?? null,
      turns.length - 1,
      model,
      flags,
      inputTokens,
      cacheReadTokens,
      cacheWriteTokens,
      outputTokens,
    ]);
  }

  #excerptOf(message: Message): string {
    const texts = ownParts(message).flatMap((part) => (part.type === 'text' ? [part.text] : []));
    return excerpt((this.redact?.opening(texts) ?? texts).join('\n'));
  }

  #openTurn(turn: TurnSummary): TurnSummary {
    this.#turnHasRequests = false;
    this.summary.turns.push(turn);
    return turn;
  }

  #currentTurn({ id }: AsrRecord, at: number | undefined): TurnSummary {
    return this.summary.turns.at(-1) ?? this.#openTurn({ recordId: id, at, compactions: 0, agents: [] });
  }
}

export interface SummaryTask {
  source: SessionSource;
  agentIds: string[];
  bytes: number;
  redact: readonly string[];
}

export interface Summarised {
  lanes: LaneSummary[];
  /** Set if some of their text had to be compared with the secrets of the whole session. */
  session?: Consultation;
  diagnostics: Diagnostic[];
}

export default function summarise({ source, agentIds, redact }: SummaryTask): Summarised {
  const redactor = kimiRedactor(redact);
  const isClean = source.stored && !needsCleaning(source.stored, redactor);
  const excerpts = isClean ? undefined : new ExcerptRedactor(source, redactor);
  const { sinks, diagnostics } = readLanes(
    source,
    { redactor, only: agentIds, skim: true },
    (agentId) => new Summariser(agentId, excerpts),
  );
  return {
    lanes: [...sinks.values()].map(({ summary }) => ({
      ...summary,
      models: excerpts?.models(summary.models) ?? summary.models,
    })),
    session: excerpts?.consulted,
    diagnostics,
  };
}
