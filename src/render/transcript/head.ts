// What all formats say before and after a conversation.
import { resumeCommand } from '../../agents/kimi.js';
import type { Loss, ParentSession } from '../../asr/model.js';
import { isKimi, MAIN } from '../../asr/reference.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import { shellLine } from '../../base/shell-words.js';
import { toMillis, type Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { allEntries } from '../../session/entry.js';
import { nameOfModel } from '../../session/lane-summary.js';
import { excerpt } from '../../session/messages.js';
import type { ProjectFolders } from '../../session/project-move.js';
import { addRequest, hasRecordedUsage, noTokens, type Tokens } from '../../session/tokens.js';

export const foldersOf = ({ session, formerProject }: Transcript): ProjectFolders => ({
  cwd: session.project ?? undefined,
  formerCwd: formerProject,
});

export interface Fact {
  label: string;
  value: string;
}

function spentText(tokens: Tokens, incomplete: boolean): string {
  if (!hasRecordedUsage(tokens)) return 'none recorded';
  const { inputTokens, outputTokens, requests, requestsWithoutUsage } = tokens;
  const over = requests > 0 ? `, over ${plural(requests, 'request')}` : '';
  const unknown = requestsWithoutUsage > 0 ? ` (${groupDigits(requestsWithoutUsage)} without usage)` : '';
  return `${incomplete ? 'at least ' : ''}${groupDigits(inputTokens)} in, ${groupDigits(outputTokens)} out${over}${unknown}`;
}

/** A part of a session counts only the agents that the transcript holds. */
function sizeOf({ session, agents }: Transcript, isPart: boolean): { size: string; spent: string; startedAt?: number } {
  if (!isPart) {
    const size = `${plural(session.prompts, 'prompt')}, ${plural(session.subagents, 'subagent')}`;
    return { size, spent: spentText(session.tokens, session.incomplete), startedAt: toMillis(session.startedAt) };
  }
  const tokens = noTokens();
  for (const request of agents.flatMap((lane) => lane.requests)) if (!request.inherited) addRequest(tokens, request);
  const isShort = tokens.requestsWithoutUsage > 0 || agents.some((lane) => lane.mayLackRequests);
  const size = `${plural(agents[0]?.turns.length ?? 0, 'turn')}, ${plural(agents.length - 1, 'subagent')}`;
  return { size, spent: spentText(tokens, isShort), startedAt: agents[0]?.startedAt };
}

const RELATIONS = new Map([
  ['continues', ', which this session continues'],
  ['subagent', ', which started this subagent'],
]);

const parentText = ({ session, isAbsent }: ParentSession): string =>
  `${session}${isAbsent ? ' (not among the sources)' : ''}`;

export function factsOf(transcript: Transcript, clock: Clock, isOneTurn = false): Fact[] {
  const { session, agentId, recordId, agents, parent } = transcript;
  const { size, spent, startedAt } = sizeOf(transcript, isOneTurn || agentId !== MAIN);
  const models = new Set(agents.flatMap((lane) => lane.models.flatMap((model) => nameOfModel(model) ?? [])));
  const facts: Record<string, string | null | undefined> = {
    Session: `${session.id}${agentId === MAIN && !recordId ? '' : `/${agentId}`}${recordId ? `#${recordId}` : ''}`,
    Agent: isKimi(session.agentName) ? null : session.agentName,
    Kind: session.appJob ? "a job of the Kimi Work app's own" : null,
    Project: session.project,
    Started: startedAt === undefined ? null : `${clock.reading(startedAt)} (times are in ${clock.zoneAt(startedAt)})`,
    'Fork of': parent?.kind === 'fork' ? parentText(parent) : session.forkedFrom,
    Parent: parent && parent.kind !== 'fork' ? `${parentText(parent)}${RELATIONS.get(parent.kind) ?? ''}` : null,
    Models: [...models].join(', '),
    Size: size,
    Tokens: spent,
    Kept: session.onlyInArchive ? 'only in the archive' : null,
    Resume: transcript.resume ? shellLine(transcript.resume) : resumeCommand(session),
  };
  return Object.entries(facts).flatMap(([label, value]) => (value ? [{ label, value }] : []));
}

const MISSING_FILES: Partial<Record<Loss, string>> = {
  tool_output: 'The whole text of some output that was cut is not with the session.',
  attachments: 'Some attached file is not with the session.',
};

export function footnotesOf({ session, folded, agents, entries }: Transcript): string[] {
  const { uncommittedBytes, damage } = session;
  const frames = [...new Set(Array.from(allEntries(entries), ({ frame }) => frame))];
  const losses = new Set(frames.flatMap((frame) => frame?.missing ?? []));
  // Our notes tell what each loss means. Of another producer's, only the name is known.
  const hasNotes = frames.some((frame) => frame?.header?.local?.hasNotes);
  return [
    !hasNotes &&
      losses.size > 0 &&
      `Its producer says that these are missing, wholly or in part: ${excerpt([...losses].join(', '), 400)}.`,
    hasNotes &&
      agents.some(({ unmarkedCopies }) => unmarkedCopies) &&
      'This fork or copy has no marker, so its inherited history cannot be told from its own.',
    uncommittedBytes > 0 &&
      `The journal ends in ${plural(uncommittedBytes, 'byte')} with no line end, not shown: Kimi has not finished that line.`,
    damage.repairedLanes > 0 &&
      "Kimi's repair cut lines from a journal. They are in its wire.jsonl.bak, and are not shown.",
    ...(hasNotes ? [...losses] : []).map((loss) => MISSING_FILES[loss]),
    folded > 0 && `${plural(folded, 'injected message')} folded away; --injected shows them.`,
  ].filter((note) => typeof note === 'string');
}
