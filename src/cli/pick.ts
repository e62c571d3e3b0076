import { Option, type Command } from 'commander';
import {
  AGENTS,
  askSelf,
  commandFile,
  listSessions,
  loadChooser,
  runInTerminal,
  terminal,
  UsageError,
  type Agent,
} from '../library/for-cli.js';
import { asView, optionsOf, type ViewFlags } from './options.js';
import { hasColor, print, printDiagnostics, printJson, screen } from './output.js';

type Flags = ViewFlags & { in: Agent; config: boolean; shell?: string };

/** The flags that say where sessions are and how they are shown, for the command that takes over. */
function passedOn({ from = [], redact = [], settings, timezone, superseded, shell, config }: Flags): string[] {
  // The settings' rules stay off the command line, where others could see them.
  const own = redact.filter((rule) => !settings.redact?.includes(rule));
  const flags = Object.entries({ from, redact: own, timezone, superseded, shell }).flatMap(([name, values = []]) =>
    [values].flat().map((value) => `--${name}=${value}`),
  );
  return config ? flags : [...flags, '--no-config'];
}

export function pickCommand(program: Command): void {
  const command = program
    .command('pick')
    .summary('choose a session on a full screen, then read or resume it')
    .description(
      'Choose a session on a full screen: type to filter, with its brief beside the list. In a pipe or in $(…), Enter prints the ID.',
    )
    .argument('[text...]', 'begin with this filter')
    .addOption(new Option('--in <agent>', 'the agent in which Ctrl-R resumes').choices(AGENTS).default('kimi'));
  asView(command).action(async (words: string[], flags: Flags) => {
    const output = [process.stdout, process.stderr].find(({ isTTY }) => isTTY);
    if (!output || !process.stdin.isTTY || process.env.TERM === 'dumb')
      throw new UsageError('pick needs a terminal; `kimi-asr list --plain` prints one line for each session');
    const [list, { Chooser }, { choose }] = await Promise.all([
      listSessions(optionsOf(flags)),
      loadChooser(),
      import('./pick-screen.js'),
    ]);
    printDiagnostics(list.diagnostics, { quiet: true });
    if (list.sessions.length === 0) throw new UsageError('no session matches the selection');
    const isPiped = flags.json === true || !process.stdout.isTTY;
    const hasWarnings = list.diagnostics.some(({ severity }) => severity !== 'notice');
    const choice = await choose({
      chooser: await Chooser.of(list, {
        ...screen,
        paint: terminal.painter(hasColor(output)),
        timezone: flags.timezone,
      }),
      output,
      typed: words.join(' '),
      onEnter: isPiped ? 'print' : 'read',
      warning: hasWarnings ? '(warnings: see `list`)' : undefined,
      // A process of its own reads it, so that a large session never holds up the keys.
      readBrief: ({ id }, signal) => askSelf(['show', '--format=brief', ...passedOn(flags), '--', id], signal),
    });

    if (choice === 'interrupted' || choice === undefined) {
      // Whoever waits for an ID must not take none for one.
      if (choice ?? isPiped) process.exitCode = 130;
      return;
    }
    const { action, session } = choice;
    if (action === 'print') return flags.json ? printJson(session) : print({ data: [terminal.oneLine(session.id)] });
    const args = action === 'read' ? ['show'] : ['resume', `--in=${flags.in}`, ...(isPiped ? [] : ['--run'])];
    const noPager = program.opts<{ pager: boolean }>().pager ? [] : ['--no-pager'];
    const self = [process.execPath, commandFile(), ...noPager, ...args, ...passedOn(flags), '--', session.id];
    process.exitCode = await runInTerminal({ command: self, cwd: null });
  });
}
