import { isKimi } from '../../asr/reference.js';
import { plural } from '../../base/diagnostics.js';
import { shellLine } from '../../base/shell-words.js';
import { Clock } from '../../base/time.js';
import type { SessionList } from '../../query/list.js';
import type { ListedSession } from '../../session/listing.js';
import { hasRecordedUsage, sizeOf } from '../../session/tokens.js';
import { oneLine, type Printout, type Screen } from './printout.js';
import { bytesText, lastName, roughly, shortIds } from './short-forms.js';
import { tableLines, type Column } from './table.js';

const STOPPED = new Set<string>(['failed', 'blocked', 'unfinished']);

export const notesOf = (
  {
    agentName,
    onlyInArchive,
    status,
    appJob,
    forkedFrom,
    forks,
    mayHoldUnmarkedCopies,
    damage,
    uncommittedBytes,
    superseded,
  }: ListedSession,
  short: (id: string) => string,
): string =>
  [
    onlyInArchive && 'only in the archive',
    appJob && "the app's own job",
    status !== null && STOPPED.has(status) && `last turn ${status}`,
    forkedFrom !== null && `fork of ${short(forkedFrom)}`,
    forks.length > 0 && plural(forks.length, 'fork'),
    // Most other producers say this of every session.
    mayHoldUnmarkedCopies && (isKimi(agentName) || forkedFrom !== null) && 'counts may include copies',
    damage.gaps > 0 && `damaged: ${plural(damage.gaps, 'line')}`,
    damage.state && 'damaged: state.json',
    damage.unreadableLanes > 0 && plural(damage.unreadableLanes, 'unreadable journal'),
    damage.missingLanes > 0 && plural(damage.missingLanes, 'missing journal'),
    damage.streams > 0 && `damaged: ${plural(damage.streams, 'archived file')}`,
    damage.repairedLanes > 0 && 'cut by a repair',
    uncommittedBytes > 0 && 'unfinished last line',
    damage.newerProtocol && 'newer protocol',
    superseded > 0 && plural(superseded, 'earlier version'),
  ]
    .filter(Boolean)
    .join(', ');

export const shortIdsOf = ({ sessions, moreIds }: SessionList): ((id: string) => string) =>
  shortIds([...sessions.map(({ id }) => id), ...moreIds]);

export const activityOf = ({ lastActivity }: ListedSession, clock: Clock): string =>
  lastActivity === null ? '—' : clock.reading(Date.parse(lastActivity));

/** One line for each session, with a tab between its fields. Nothing is cut, and no heading or advice is added. */
export function plainListText(list: SessionList, { timezone }: Screen): Printout {
  const [short, clock] = [shortIdsOf(list), new Clock(timezone)];
  const fieldsOf = (session: ListedSession): string[] => [
    session.id,
    activityOf(session, clock),
    session.project ?? '—',
    session.title ?? '—',
    notesOf(session, short),
    ...(session.bytes === undefined ? [] : [String(session.bytes)]),
  ];
  return { data: list.sessions.map((session) => fieldsOf(session).map(oneLine).join('\t')) };
}

export async function listText(list: SessionList, screen: Screen): Promise<Printout> {
  const { sessions, appJobs, resume } = list;
  const hidden =
    appJobs > 0 ? [`Not listed: ${plural(appJobs, 'job')} of the Kimi Work app's own; --all lists them.`] : [];
  if (sessions.length === 0) return { messages: ['No session matches the selection.', ...hidden] };
  const [short, clock] = [shortIdsOf(list), new Clock(screen.timezone)];
  const agent: Column<ListedSession> = {
    title: 'Agent',
    cell: ({ agentName }) => agentName,
    brief: ({ agentName }) => agentName.split('.').at(-1) ?? '',
  };
  const size: Column<ListedSession> = { title: 'Size', cell: ({ bytes = 0 }) => bytesText(bytes), right: true };
  const notes = (session: ListedSession): string => notesOf(session, short);
  const spent = ({ tokens, incomplete }: ListedSession): string =>
    hasRecordedUsage(tokens) ? `${roughly(sizeOf(tokens))}${incomplete ? '+' : ''}` : '—';
  const data = await tableLines<ListedSession>(
    [
      { title: 'ID', cell: ({ id }) => short(id) },
      ...(sessions.every(({ agentName }) => isKimi(agentName)) ? [] : [agent]),
      { title: 'Title', cell: ({ title }) => title ?? '—', cut: 'end' },
      {
        title: 'Project',
        cell: ({ project }) => project ?? '—',
        brief: ({ project }) => lastName(project ?? '—'),
        cut: 'start',
      },
      {
        title: 'Last activity',
        cell: (session) => activityOf(session, clock),
      },
      { title: 'Prompts', cell: ({ prompts }) => String(prompts), right: true },
      { title: 'Subagents', cell: ({ subagents }) => String(subagents), right: true, spare: 1 },
      { title: 'Tokens', cell: spent, right: true },
      ...(sessions[0]?.bytes === undefined ? [] : [size]),
      ...(sessions.some(notes) ? [{ title: 'Notes', cell: notes, below: true }] : []),
    ],
    sessions,
    screen,
  );

  const footer = [
    ...hidden,
    ...(resume === undefined ? [] : ['To resume the first:', `  ${oneLine(shellLine(resume))}`]),
  ];
  return { data: footer.length > 0 ? [...data, '', ...footer.map((line) => screen.paint('dim', line))] : data };
}
