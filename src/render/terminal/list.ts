import { resumeCommand } from '../../agents/kimi.js';
import { isKimi } from '../../asr/reference.js';
import { plural } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { SessionList } from '../../query/list.js';
import type { ListedSession } from '../../session/listing.js';
import { hasRecordedUsage, sizeOf } from '../../session/tokens.js';
import { oneLine, type Printout, type Screen } from './printout.js';
import { lastName, roughly, shortIds } from './short-forms.js';
import { tableLines, type Column } from './table.js';

const STOPPED = new Set<string>(['failed', 'blocked', 'unfinished']);

export async function listText({ sessions, moreIds, appJobs }: SessionList, screen: Screen): Promise<Printout> {
  const hidden =
    appJobs > 0 ? [`Not listed: ${plural(appJobs, 'job')} of the Kimi Work app's own; --all lists them.`] : [];
  const [top] = sessions;
  if (!top) return { messages: ['No session matches the selection.', ...hidden] };
  const [short, clock] = [shortIds([...sessions.map(({ id }) => id), ...moreIds]), new Clock(screen.timezone)];
  const agent: Column<ListedSession> = {
    title: 'Agent',
    cell: ({ agentName }) => agentName,
    brief: ({ agentName }) => agentName.split('.').at(-1) ?? '',
  };
  const notes = ({
    agentName,
    status,
    appJob,
    forkedFrom,
    forks,
    mayHoldUnmarkedCopies,
    damage,
    uncommittedBytes,
    superseded,
  }: ListedSession): string =>
    [
      appJob && "the app's own job",
      status !== null && STOPPED.has(status) && `last turn ${status}`,
      forkedFrom !== null && `fork of ${short(forkedFrom)}`,
      forks.length > 0 && plural(forks.length, 'fork'),
      // Most other producers say this of every session.
      mayHoldUnmarkedCopies && (isKimi(agentName) || forkedFrom !== null) && 'counts may include copies',
      damage.gaps > 0 && `damaged: ${plural(damage.gaps, 'gap')}`,
      damage.state && 'damaged: state.json',
      damage.unreadableLanes > 0 && plural(damage.unreadableLanes, 'unreadable lane'),
      damage.missingLanes > 0 && plural(damage.missingLanes, 'missing lane'),
      damage.streams > 0 && `damaged: ${plural(damage.streams, 'stream')}`,
      damage.repairedLanes > 0 && 'cut by a repair',
      uncommittedBytes > 0 && 'unfinished last line',
      damage.newerProtocol && 'newer protocol',
      superseded > 0 && plural(superseded, 'superseded stream'),
    ]
      .filter(Boolean)
      .join(', ');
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
        cell: ({ lastActivity }) => (lastActivity === null ? '—' : clock.reading(Date.parse(lastActivity))),
      },
      { title: 'Prompts', cell: ({ prompts }) => String(prompts), right: true },
      { title: 'Subagents', cell: ({ subagents }) => String(subagents), right: true, spare: 1 },
      { title: 'Tokens', cell: spent, right: true },
      ...(sessions.some(notes) ? [{ title: 'Notes', cell: notes, below: true }] : []),
    ],
    sessions,
    screen,
  );
  const resume = resumeCommand(top);
  const footer = [...hidden, ...(resume === undefined ? [] : ['To resume the first:', `  ${oneLine(resume)}`])];
  return { data: footer.length > 0 ? [...data, '', ...footer.map((line) => screen.paint('dim', line))] : data };
}
