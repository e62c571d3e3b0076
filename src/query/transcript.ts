// A session's conversations, with each subagent where it ran.
import type { AsrRecord, ParentSession } from '../asr/model.js';
import { MAIN, mainFirst } from '../asr/reference.js';
import { sum } from '../base/collections.js';
import { diagnostic, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { LIMITS } from '../base/limits.js';
import { realPath } from '../base/paths.js';
import type { Invocation } from '../base/shell-words.js';
import { withCatalog, type Catalog, type ViewOptions } from '../catalog/catalog.js';
import { readSession } from '../catalog/read-session.js';
import { nameOfLane } from '../catalog/session-files.js';
import { archiveMarker, namedSources, resumeInvocation } from '../catalog/whereabouts.js';
import { nestAgents } from '../session/agent-tree.js';
import { Conversation, findEntry } from '../session/conversation.js';
import type { Entry } from '../session/entry.js';
import { ContextEvents } from '../session/explain/events.js';
import { explainSession } from '../session/explain/explanation.js';
import type { Finding } from '../session/explain/findings.js';
import type { ModelName } from '../session/lane-summary.js';
import { listing, type ListedSession } from '../session/listing.js';
import { requestsOf, type ModelRequest } from '../session/request.js';
import type { TurnSummary } from '../session/turns.js';
import { findReferred, type NearOption, type Referred } from './reference.js';

export interface TranscriptOptions extends ViewOptions, NearOption {
  /** `<ID, prefix or title>[/<agent>][#<record>]`. `last` stands for the latest session that has a turn. */
  ref: string;
  /** Include reminders, skill texts and the system prompt. */
  injected?: boolean;
  /** The file that the caller means to write. One inside a home or bundle that is read is refused. */
  output?: string;
  /** Give `resume` for a source that `from` names, too. It then has that source's path. */
  resumeHere?: boolean;
}

export interface TranscriptAgent {
  agentId: string;
  parentId?: string;
  role?: string;
  /** What a member of a swarm was given to work on. */
  item?: string;
  startedAt?: number;
  models: ModelName[];
  turns: TurnSummary[];
  requests: ModelRequest[];
  /** Whether some of its requests may be missing, because of a gap or a step with no record of its request. */
  mayLackRequests: boolean;
  /** Whether some of it may be another session's, as in a fork with no marker. */
  unmarkedCopies: boolean;
}

export interface Transcript {
  session: ListedSession;
  /** The command that resumes it from here. Without one, a document gives the command for the session's own home. */
  resume?: Invocation;
  /** The folder in which the session began, if it has been moved to another since. */
  formerProject?: string;
  /** The session that another producer's stream says it came from, unless that is its parent in this one. */
  parent?: ParentSession;
  /** The agent whose conversation `entries` is. */
  agentId: string;
  /** The record that the reference names. */
  recordId?: string;
  entries: Entry[];
  /** That agent and those below it, parents first. */
  agents: TranscriptAgent[];
  /** Injected messages that were left out. */
  folded: number;
  /** What `explain` finds in the session. It is empty where the reference names an agent or a record. */
  findings: Finding[];
  diagnostics: Diagnostic[];
}

/** Reads the journals of that one session only, though `last` needs the summaries of all. */
export const readTranscript = (options: TranscriptOptions): Promise<Transcript> =>
  withCatalog(options, (catalog) => transcriptOf(catalog, options));

/** Give `referred` where the reference has been looked up already. */
export async function transcriptOf(
  catalog: Catalog,
  options: TranscriptOptions,
  referred?: Referred,
): Promise<Transcript> {
  if (options.output !== undefined) catalog.sources.refuseOutput(realPath(options.output), 'file');
  const { source, agentId: named, recordId } = referred ?? (await findReferred(catalog, options.ref, options));
  const isWhole = named === undefined && recordId === undefined;
  const {
    sinks: both,
    summary,
    diagnostics,
  } = readSession(source, await catalog.known(), (agentId) => {
    const isShown = (id: string): boolean =>
      options.injected === true || (id === recordId && agentId === (named ?? MAIN));
    const [conversation, events] = [new Conversation(agentId, isShown), new ContextEvents()];
    const add = (record: AsrRecord): void => {
      if (isWhole) events.add(record);
      conversation.add(record);
    };
    return { conversation, events, add };
  });
  const sinks = new Map(Array.from(both, ([agentId, { conversation }]) => [agentId, conversation]));
  const lanes = mainFirst([...sinks.values()]);
  const rootId = named ?? mainFirst(source.lanes)[0]?.agentId ?? MAIN;
  const root = sinks.get(rootId);
  if (!root) {
    const has = lanes.map(({ agentId }) => agentId).join(', ');
    throw new UsageError(
      has
        ? `session ${source.id} has no readable agent ${JSON.stringify(rootId)}; it has ${has}`
        : `session ${source.id} cannot be read`,
      [...catalog.diagnostics, ...diagnostics],
    );
  }
  if (recordId !== undefined && !findEntry(root, recordId)) {
    throw new UsageError(
      `${source.id}/${root.agentId} has no record ${JSON.stringify(recordId)} to show`,
      catalog.diagnostics,
    );
  }

  // With a broken state.json the parents are unknown, but no lane is left out for that.
  const { placed, tooDeep } = nestAgents(root, lanes, named === undefined);
  const leftOut = tooDeep.map(({ agentId }) => {
    const message = `is nested deeper than the limit of ${LIMITS.agentDepth} subagents, and is left out with those below it; show ${source.id}/${agentId} opens it`;
    return diagnostic('nested-too-deep', nameOfLane(source, agentId), message);
  });

  const session = { ...listing(summary), ...archiveMarker(catalog, options)(source) };
  const isHere = options.resumeHere === true || namedSources(options).length === 0;
  return {
    session,
    resume: isHere ? resumeInvocation(source, session.project, options, await catalog.known()) : undefined,
    formerProject: summary.lanes[0]?.formerCwd,
    parent: root.header?.local?.parentSession,
    agentId: root.agentId,
    recordId: recordId === undefined ? undefined : findEntry(root, recordId)?.records[0].id,
    entries: root.entries,
    agents: placed.map(({ summary: lane, header, item }) => {
      const { agentId, parentId, startedAt, models, turns, unmarkedCopies } = lane;
      const mayLackRequests = lane.unrecordedSteps || lane.gaps.length > 0;
      return {
        agentId,
        parentId,
        role: header?.parent?.role,
        item,
        startedAt,
        models,
        turns,
        requests: requestsOf(lane),
        mayLackRequests,
        unmarkedCopies,
      };
    }),
    folded: sum(placed, ({ folded }) => folded),
    findings: isWhole ? explainSession(summary, (agentId) => both.get(agentId)?.events).findings : [],
    diagnostics: [...catalog.diagnostics, ...diagnostics, ...leftOut],
  };
}
