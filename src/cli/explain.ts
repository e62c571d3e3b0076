import type { Command } from 'commander';
import { explainTokens, terminal } from '../library/for-cli.js';
import { asView, optionsOf, withJobs, type ViewFlags } from './options.js';
import { finish } from './output.js';
import { withModels, type ModelFlags } from './usage.js';

export function explainCommand(program: Command): void {
  const command = program
    .command('explain')
    .summary('say what the tokens were spent on, and what to do differently')
    .description(
      'Say what the tokens of a session, a turn or a period were spent on. A text costs its size in every request that carries it.',
    )
    .argument(
      '[ref]',
      'an ID, a title, a part of either, or `last`; add /<agent> or #<record> for a part (default: every selected session, or the latest)',
    );
  asView(withModels(withJobs(command))).action(
    async (ref: string | undefined, { model: models, ...flags }: ViewFlags & ModelFlags) => {
      await finish(await explainTokens({ ...optionsOf(flags), ref, models }), flags, terminal.explainText);
    },
  );
}
