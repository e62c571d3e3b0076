import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { keepCompiled, setup, terminal, UsageError, type SetupOptions, type SetupReport } from '../library/for-cli.js';
import { withShell } from './options.js';
import { finish, print, printJson, screen, tell } from './output.js';
import { FOOTER_SCRIPT } from './packed-footer.js';
import { ProgressBar } from './progress.js';

export function setupCommand(program: Command): void {
  const command = program
    .command('setup')
    .summary('start an archive that Kimi keeps current after every turn')
    .description(
      "Export every session, name the archive in the settings, and add hooks and a skill to Kimi's home. It shows what it will change, and asks.",
    )
    .option('--archive <dir>', 'where the archive lies (default: that of the settings, or ~/kimi-archive)')
    .option('--verbatim', 'for a private archive: redact nothing and carry every file')
    .option('--status-line', "install the status line in Kimi's footer; with --archive or --verbatim, the archive too")
    .option('--replace', "with --yes, let it replace someone else's status line")
    .option('-y, --yes', 'do not ask')
    .option('--remove', 'undo the changes, and leave the archive')
    .option('--json', 'print the result as JSON');
  withShell(command).action(
    async ({ json, shell: _shell, ...options }: SetupOptions & { json?: boolean; shell?: string }) => {
      const plan = await setup({ ...options, yes: false });
      if (!json) await print(terminal.setupPlanText(plan, screen));
      if (plan.changes.length > 0 && !options.yes && !(await isAgreed(plan, json))) return;
      using bar = new ProgressBar(true);
      // Whoever was asked has seen in the plan what is replaced.
      const agreed = {
        ...options,
        yes: true,
        replace: options.replace ?? (options.statusLine && !options.yes),
        onProgress: bar.update,
      };
      const report = plan.changes.length > 0 ? await setup(agreed) : plan;
      bar[Symbol.dispose]();
      // Otherwise its first run, which is the slowest, may be too slow for Kimi.
      if (options.statusLine && !options.remove) await keepCompiled(FOOTER_SCRIPT);
      await finish(report, { json }, () => terminal.setupText(report, options, screen));
    },
  );
}

async function isAgreed(plan: SetupReport, json: boolean | undefined): Promise<boolean> {
  if (json) await printJson(plan);
  if (json || !process.stdin.isTTY)
    throw new UsageError('nothing was changed; add --yes to make these changes without being asked');
  const questions = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-D and Ctrl-C are a no.
  const answer = await Promise.race([
    questions.question('Go on? [y/N] ').catch(() => ''),
    once(questions, 'close').then(() => ''),
  ]);
  questions.close();
  const isYes = /^y(?:es)?$/i.test(answer.trim());
  if (!isYes) tell('Nothing was changed.');
  return isYes;
}
