// The table of commands, and what becomes of an error.
import { Command, CommanderError, Help } from 'commander';
import { isFailing, terminal, UsageError, VERSION, type Settings } from '../library/for-cli.js';
import { blameCommand, logCommand } from './blame.js';
import { completionCommand } from './completion.js';
import { doctorCommand } from './doctor.js';
import { explainCommand } from './explain.js';
import { exportCommand } from './export.js';
import { forgetCommand } from './forget.js';
import { listCommand } from './list.js';
import { printDiagnostics, printError, screen, tell, usePager } from './output.js';
import { expandPaths } from './path-arguments.js';
import { pickCommand } from './pick.js';
import { pruneCommand } from './prune.js';
import { restoreCommand } from './restore.js';
import { resumeCommand } from './resume.js';
import { searchCommand } from './search.js';
import { secretsCommand } from './secrets.js';
import { setupCommand } from './setup.js';
import { showCommand } from './show.js';
import { statusCommand } from './status.js';
import { statusLineCommand } from './statusline.js';
import { tablesCommand } from './tables.js';
import { usageCommand } from './usage.js';
import { validateCommand } from './validate.js';
import { verifyCommand } from './verify.js';

// A closed pipe, as after `| head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // With no argument at all, the exit code that was set stays.
  if (error.code === 'EPIPE') process.exit();
  printError(`cannot write the output: ${terminal.causeOf(error)}`);
  process.exit(1);
});
process.stderr.on('error', () => undefined);

const program = new Command('kimi-asr')
  .description('Find, read and resume your Kimi Code sessions, see what they cost, and keep them safe.')
  .version(VERSION, '-V, --version', 'print the version')
  .option('--no-pager', 'print long output on a terminal without $PAGER')
  .helpOption('-h, --help', 'print this help')
  .showHelpAfterError('(--help shows how to call it)')
  .addHelpText(
    'after',
    `
kimi-asr <command> --help tells more. On a terminal, kimi-asr alone opens pick.
Sessions come from $KIMI_CODE_HOME, else ~/.kimi-code, unless you name a source.
Exit codes: 0 done; 1 done, but something is invalid, differs or could not be read;
2 wrong call, or nothing to read.`,
  )
  .exitOverride();

const GROUPS = {
  'Find, read and carry on:': [pickCommand, listCommand, searchCommand, showCommand, resumeCommand, doctorCommand],
  'Tokens and cost:': [usageCommand, explainCommand, statusLineCommand],
  'From code to prompts:': [blameCommand, logCommand],
  'Keep sessions safe:': [setupCommand, statusCommand, secretsCommand, pruneCommand, restoreCommand, forgetCommand],
  'Archives and data:': [exportCommand, verifyCommand, validateCommand, tablesCommand],
  'More:': [completionCommand],
};
for (const [heading, commands] of Object.entries(GROUPS)) {
  program.commandsGroup(heading);
  for (const define of commands) define(program);
}
program.helpCommand('help [command]', 'print the help of a command');

/** The commands stand before the few flags, and by their names alone, so that their lines fit a terminal. */
program.configureHelp({
  subcommandTerm: (command) => command.name(),
  formatHelp(command, help) {
    const [usage, about, flags, ...groups] = Help.prototype.formatHelp
      .call(help, command, help)
      .trimEnd()
      .split('\n\n');
    return `${[about, usage, ...groups, flags].join('\n\n')}\n`;
  },
});

program.hook('preAction', (_program, command) => {
  expandPaths(command);
  const isReading = command.options.some(({ long }) => long === '--from') && !command.opts().follow;
  if (isReading && program.opts().pager) usePager();
  // Any message may hold a command, also one from a worker thread, and they all inherit this.
  const { shell } = command.opts<{ shell?: string }>();
  if (shell !== undefined) process.env.KIMI_ASR_SHELL = shell;
});

// Kimi shows no error of a hook, so the person hears of it here.
program.hook('postAction', async (_program, command) => {
  const archive = command.opts<{ settings?: Settings }>().settings?.archive;
  if (
    archive !== undefined &&
    process.stderr.isTTY &&
    !['status', 'export'].includes(command.name()) &&
    (await isFailing(archive))
  )
    tell(terminal.failingLine(screen));
});

try {
  // Flags with no command are the chooser's, as in `kimi-asr --from <home>`.
  const [node = '', script = '', ...words] = process.argv;
  const isBare = words.length === 0 || /^--(?:from|project|since|until)\b/.test(words[0] ?? '');
  const hasTerminal = process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb';
  await program.parseAsync(isBare && hasTerminal ? [node, script, 'pick', ...words] : process.argv);
} catch (error) {
  if (error instanceof UsageError) printDiagnostics(error.diagnostics);
  if (!(error instanceof CommanderError)) printError(error);
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else process.exitCode = error instanceof UsageError ? 2 : 1;
}
