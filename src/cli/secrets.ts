import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { Option, type Command } from 'commander';
import { addSecret, findSecrets, removeSecret, terminal } from '../library/for-cli.js';
import { asView, optionsOf, withJobs, type ViewFlags } from './options.js';
import { finish } from './output.js';

export function secretsCommand(program: Command): void {
  const command = program
    .command('secrets')
    .summary('list the secrets that sessions hold, never their values')
    .description('List each secret by its marker: its kind, where it stands and when it was seen. No value is printed.')
    .addOption(new Option('--add', 'read a value from standard input, and hide it from now on').conflicts('remove'))
    .option('--remove <marker>', 'forget a value, and erase the encrypted copy that not_secret could put back');
  asView(withJobs(command)).action(
    async ({ add, remove, ...flags }: ViewFlags & { add?: boolean; remove?: string }) => {
      if (add) {
        const added = await addSecret(await readValue(), { notSecret: flags.settings.notSecret });
        await finish(added, flags, ({ marker }) => ({
          data: [marker],
          messages: ['It is hidden from now on. The next export takes it out of the archive.'],
        }));
      } else if (remove !== undefined) {
        await finish(await removeSecret(remove), flags, ({ marker }) => ({
          messages: [
            `${marker} is forgotten. If a session still gives it away, it is found again; not_secret prevents that.`,
          ],
        }));
      } else await finish(await findSecrets(optionsOf(flags)), flags, terminal.secretsText);
    },
  );
}

/** On a terminal, what is typed is not shown. */
async function readValue(): Promise<string> {
  if (!process.stdin.isTTY) return text(process.stdin);
  process.stderr.write('The value to hide: ');
  const lines = createInterface({ input: process.stdin, terminal: true });
  lines.on('SIGINT', () => lines.close());
  const { value = '' } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
  lines.close();
  process.stderr.write('\n');
  return value;
}
