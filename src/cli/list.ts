import { Option, type Command } from 'commander';
import { LIST_ORDERS, listSessions, terminal, type ListOptions } from '../library/for-cli.js';
import { asView, optionsOf, wholeNumber, withJobs, type ViewFlags } from './options.js';
import { finish } from './output.js';

type Flags = ViewFlags & Pick<ListOptions, 'cache' | 'limit' | 'all' | 'sort' | 'sizes'> & { plain?: boolean };

export function listCommand(program: Command): void {
  const command = program
    .command('list')
    .description('list your sessions, newest first')
    .option('-n, --limit <count>', 'only the first ones', wholeNumber(0))
    .addOption(new Option('--sort <order>', 'the latest or greatest first, and names from A to Z').choices(LIST_ORDERS))
    .option('--sizes', 'also give what each session takes on the disk')
    .addOption(new Option('--plain', 'one line for each session, with tabs, for fzf and scripts').conflicts('json'))
    .option('--all', "also the Kimi Work app's own jobs")
    .option('--no-cache', 'neither read nor write the cache');
  asView(withJobs(command)).action(async ({ plain, ...flags }: Flags) => {
    // Nearly all that a long list allocates stays, so more room for short-lived objects would only take memory.
    process.getBuiltinModule('node:v8').setFlagsFromString('--semi-space-growth-factor=1');
    const list = await listSessions({ ...optionsOf(flags), resumeHere: true });
    const { moreIds: _moreIds, resume: _resume, ...shown } = list;
    await finish(shown, flags, (_, screen) => (plain ? terminal.plainListText : terminal.listText)(list, screen));
  });
}
