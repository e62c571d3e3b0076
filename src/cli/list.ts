import type { Command } from 'commander';
import { plural } from '../base/diagnostics.js';
import { Clock } from '../base/time.js';
import { listSessions, type ListedSession } from '../index.js';
import { asView, optionsOf, wholeNumber, withJobs, type ViewFlags } from './options.js';
import { finish, tell } from './output.js';
import { printTable, roughly, shortIds } from './table.js';

export function listCommand(program: Command): void {
  const command = program
    .command('list')
    .description('list sessions, newest first')
    .option('-n, --limit <count>', 'only the newest ones', wholeNumber(1))
    .option('--no-cache', 'neither read nor write the summary cache');
  asView(withJobs(command)).action(async (flags: ViewFlags & { cache: boolean; limit?: number }) => {
    const { sessions, diagnostics } = await listSessions(optionsOf(flags));
    const short = shortIds(sessions.map(({ id }) => id));
    await finish({ sessions: sessions.slice(0, flags.limit), diagnostics }, flags, (shown) =>
      describe(shown.sessions, short, new Clock(flags.timezone)),
    );
  });
}

async function describe(sessions: ListedSession[], short: (id: string) => string, clock: Clock): Promise<void> {
  if (sessions.length === 0) {
    tell('No session matches the selection.');
    return;
  }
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
    tokens.requests > tokens.requestsWithoutUsage
      ? `${roughly(tokens.inputTokens + tokens.outputTokens)}${incomplete ? '+' : ''}`
      : '—';
  await printTable<ListedSession>(
    [
      { title: 'ID', cell: ({ id }) => short(id) },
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
  );
}
