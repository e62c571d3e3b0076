import { Option, type Command } from 'commander';
import { catchUp, keepCompiled, readSettings, terminal } from '../library/for-cli.js';
import type { FooterFlags } from './footer.js';
import { withJson, wholeNumber } from './options.js';
import { FOOTER_SCRIPT, printFooter } from './packed-footer.js';

/** The last two are given only to the background process. */
type Flags = FooterFlags & { catchUp?: string; claim?: number };

export function statusLineCommand(program: Command): void {
  const command = program
    .command('statusline')
    .summary("print one line for Kimi's footer: tokens, cost and the five-hour window")
    .description(
      "Print one line for Kimi Code's footer, from the JSON that Kimi gives on standard input. `setup --status-line` installs it.",
    )
    .option('--format <parts>', `the parts to show, in their order (default: ${terminal.STATUS_PARTS.join(',')})`)
    .addOption(new Option('--catch-up <session>').hideHelp())
    .addOption(new Option('--claim <number>').argParser(wholeNumber(1)).hideHelp());
  withJson(command).action(async ({ catchUp: sessionId = '', claim, ...flags }: Flags) => {
    if (claim === undefined) return printFooter(flags);
    await keepCompiled(FOOTER_SCRIPT);
    // One thread leaves the other cores to Kimi. At a lower priority, a build beside it would starve it.
    await catchUp(claim, sessionId, { ...(flags.config && (await readSettings())), jobs: 1 });
  });
}
