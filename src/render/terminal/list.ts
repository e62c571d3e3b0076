import { isKimi } from '../../asr/reference.js';
import { plural } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { ListedSession } from '../../query/list.js';
import { hasRecordedUsage, sizeOf } from '../../session/tokens.js';
import type { Printout, Screen } from './printout.js';
import { roughly, shortIds } from './short-forms.js';
import { tableLines, type Column } from './table.js';

/** `all` are the sessions that the short IDs must tell apart. */
export async function listText(sessions: ListedSession[], all: ListedSession[], screen: Screen): Promise<Printout> {
  if (sessions.length === 0) return { messages: ['No session matches the selection.'] };
  const [short, clock] = [shortIds(all.map(({ id }) => id)), new Clock(screen.timezone)];
  const agent: Column<ListedSession> = { title: 'Agent', cell: ({ agentName }) => agentName, cut: 'start' };
  const notes = ({ forkedFrom, forks, mayHoldUnmarkedCopies, damage, superseded }: ListedSession): string =>
    [
      forkedFrom !== null && `fork of ${short(forkedFrom)}`,
      forks.length > 0 && plural(forks.length, 'fork'),
      mayHoldUnmarkedCopies && 'counts may include copies',
      damage.gaps > 0 && `damaged: ${plural(damage.gaps, 'gap')}`,
      damage.state && 'damaged: state.json',
      damage.unreadableLanes > 0 && plural(damage.unreadableLanes, 'unreadable lane'),
      damage.missingLanes > 0 && plural(damage.missingLanes, 'missing lane'),
      damage.streams > 0 && `damaged: ${plural(damage.streams, 'stream')}`,
      damage.repairedLanes > 0 && 'cut by a repair',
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
      { title: 'Project', cell: ({ project }) => project ?? '—', cut: 'start' },
      {
        title: 'Last activity',
        cell: ({ lastActivity }) => (lastActivity === null ? '—' : clock.reading(Date.parse(lastActivity))),
      },
      { title: 'Prompts', cell: ({ prompts }) => String(prompts), right: true },
      { title: 'Subagents', cell: ({ subagents }) => String(subagents), right: true },
      { title: 'Tokens', cell: spent, right: true },
      ...(sessions.some(notes) ? [{ title: 'Notes', cell: notes }] : []),
    ],
    sessions,
    screen,
  );
  return { data };
}
