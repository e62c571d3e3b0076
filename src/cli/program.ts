// The table of commands, and what becomes of an error.
import { Command, CommanderError } from 'commander';
import { isFailing, terminal, UsageError, VERSION, type Settings } from '../library/for-cli.js';
import { blameCommand, logCommand } from './blame.js';
import { doctorCommand } from './doctor.js';
import { explainCommand } from './explain.js';
import { exportCommand } from './export.js';
import { forgetCommand } from './forget.js';
import { listCommand } from './list.js';
import { printDiagnostics, printError, screen, tell } from './output.js';
import { expandPaths } from './path-arguments.js';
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
  .description('Convert Kimi Code sessions to Agent Session Record (ASR), prove that nothing was lost, and read them.')
  .version(VERSION)
  .showHelpAfterError('(--help shows how to call it)')
  .addHelpText(
    'after',
    `
Sessions come from $KIMI_CODE_HOME, else ~/.kimi-code, unless you name a source.
Exit codes: 0 done; 1 done, but something is invalid, differs or could not be read;
2 wrong call, or nothing to read.`,
  )
  .exitOverride();

program.commandsGroup('Read:');
for (const define of [
  listCommand,
  usageCommand,
  explainCommand,
  statusLineCommand,
  showCommand,
  searchCommand,
  secretsCommand,
  tablesCommand,
])
  define(program);
program.commandsGroup('From code to prompts:');
for (const define of [blameCommand, logCommand]) define(program);
program.commandsGroup('Carry on:');
for (const define of [resumeCommand, doctorCommand]) define(program);
program.commandsGroup('Archive:');
for (const define of [
  setupCommand,
  statusCommand,
  pruneCommand,
  exportCommand,
  validateCommand,
  verifyCommand,
  restoreCommand,
  forgetCommand,
])
  define(program);

program.hook('preAction', (_program, command) => {
  expandPaths(command);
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
  await program.parseAsync();
} catch (error) {
  if (error instanceof UsageError) printDiagnostics(error.diagnostics);
  if (!(error instanceof CommanderError)) printError(error);
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else process.exitCode = error instanceof UsageError ? 2 : 1;
}
