import { Option, type Command } from 'commander';
import { AGENTS, resumeSession, runInTerminal, terminal, type Agent } from '../library/for-cli.js';
import { mapOf, withMap, type MapFlags } from './map-flag.js';
import { asView, optionsOf, refOrLatest, wholeNumber, type ViewFlags } from './options.js';
import { finish } from './output.js';

type Flags = ViewFlags & MapFlags & { in: Agent; output?: string; maxTokens?: number; run?: boolean };

export function resumeCommand(program: Command): void {
  const command = program
    .command('resume')
    .summary('go on with a session, in Kimi or another agent')
    .description(
      'Prepare a session for an agent, and print the command that continues it. With --from, a session file of Claude Code or an ASR file becomes a new Kimi session.',
    )
    .argument(
      '[ref]',
      "an ID, a title, a part of either, or `last` (default: on a terminal this project's latest, else `last`)",
    )
    .addOption(new Option('--in <agent>', 'the agent that goes on with it').choices(AGENTS).default('kimi'))
    .addOption(new Option('--run', 'start the agent, so that nothing has to be pasted').conflicts('json'))
    .option('-o, --output <file>', 'for another agent: write to this new file (default: where that agent looks)')
    .option(
      '--max-tokens <count>',
      'for a new session: of a longer history, keep a brief and the latest turns (default: 100000)',
      wholeNumber(1),
    );
  asView(withMap(command)).action(async (ref: string | undefined, flags: Flags) => {
    const report = await resumeSession({
      ...optionsOf(flags),
      ...refOrLatest(ref, flags),
      agent: flags.in,
      map: mapOf(flags),
    });
    await finish(report, flags, () => ({ ...terminal.resumeText(report), ...(flags.run && { data: [] }) }));
    if (flags.run) process.exitCode = await runInTerminal(report);
  });
}
