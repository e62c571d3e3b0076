import { Argument, Option, type Command } from 'commander';
import { HIT_KINDS, listSessions, readSettings, terminal, UsageError, withHomeFolder } from '../library/for-cli.js';
import { SCRIPTS } from './completion-scripts.js';
import { print, printJson } from './output.js';

type Offer = [word: string, about: string];
type Shell = keyof typeof SCRIPTS;

/** For the values that commander does not check itself, by their name in the help. */
const CHOICES: Partial<Record<string, readonly string[]>> = {
  shell: Object.keys(SCRIPTS),
  kind: [...HIT_KINDS, 'tool', 'all'],
  time: ['today', 'yesterday', 'monday', '7d'],
};
const MOST_SESSIONS = 50;
/** A shell puts an offer on the line as it is, so a name that would need quotes is not offered. */
const PLAIN_WORD = /^\w[\w.@-]*$/;

export function completionCommand(program: Command): void {
  program
    .command('completion')
    .summary('let the Tab key complete commands, flags and sessions')
    .description('Print the script that lets the Tab key complete commands, flags and sessions.')
    .usage('[options] <shell>')
    .addArgument(new Argument('[shell...]', Object.keys(SCRIPTS).join(', ')))
    .option('--json', 'print the result as JSON')
    .addOption(new Option('--word <text>', 'complete this, after the words that follow --').hideHelp())
    .addHelpText(
      'after',
      `
Add one line to your shell's profile:
  bash        eval "$(kimi-asr completion bash)"
  zsh         eval "$(kimi-asr completion zsh)"
  fish        kimi-asr completion fish | source
  powershell  kimi-asr completion powershell | Out-String | Invoke-Expression`,
    )
    .action(async (words: string[], { word, json }: { word?: string; json?: boolean }) => {
      if (word !== undefined) {
        // Only bash parts a word at its `=`.
        const [, flag, start = word] = /^(--[\w-]+)=(.*)/.exec(word) ?? [];
        const offers = (await offersFor(program, flag ? [...words, flag] : words, start))
          .filter(([offer]) => offer.startsWith(start))
          .map(([offer, about]): Offer => [flag ? `${flag}=${offer}` : offer, about]);
        return print({ data: offers.map((offer) => offer.map(terminal.oneLine).join('\t')) });
      }
      const shell = words.join(' ');
      if (!Object.hasOwn(SCRIPTS, shell)) throw new UsageError(`name a shell: ${Object.keys(SCRIPTS).join(', ')}`);
      const script = SCRIPTS[shell as Shell];
      return json ? printJson({ shell, script }) : print({ data: [script] });
    });
}

/** The offers come from the table of commands itself, so a new flag needs no line here. */
async function offersFor(program: Command, before: string[], word: string): Promise<Offer[]> {
  const [name, ...rest] = before.filter((each) => each !== '--no-pager' && each !== '=');
  const command = program.commands.find((each) => each.name() === name);
  const help = program.createHelp();
  const flagsOf = (owner: Command): Offer[] =>
    help.visibleOptions(owner).flatMap(({ long, description }) => (long ? [[long, description]] : []));
  if (!command) {
    if (word.startsWith('-')) return flagsOf(program);
    return help.visibleCommands(program).map((each) => [each.name(), help.subcommandDescription(each)]);
  }
  const takesValue = (flag: string | undefined): Option | undefined =>
    command.options.find(({ long, short, required }) => required && flag !== undefined && [long, short].includes(flag));
  const option = takesValue(rest.at(-1));
  if (!option && word.startsWith('-')) return flagsOf(command);

  const given = rest.filter((each, at) => !each.startsWith('-') && !takesValue(rest[at - 1]));
  const { registeredArguments: all } = command;
  const argument = all[given.length] ?? all.find(({ variadic }) => variadic);
  const wanted = option ? /<(\w+)/.exec(option.flags)?.[1] : argument?.name();
  const choices = (option ?? argument)?.argChoices ?? CHOICES[wanted ?? ''];
  if (choices) return choices.map((choice) => [choice, '']);
  if (wanted !== 'ref' && wanted !== 'id') return [];
  const named = rest.flatMap((each, at) => (rest[at - 1] === '--from' ? each : (/^--from=(.*)/.exec(each)?.[1] ?? [])));
  const from = all[0]?.name() === 'archive' ? given.slice(0, 1) : named;
  const sessions = await sessionOffers(from.map(withHomeFolder), !rest.includes('--no-config'), word);
  return wanted === 'ref' ? [['last', 'the latest session'], ...sessions] : sessions;
}

async function sessionOffers(from: string[], usesSettings: boolean, word: string): Promise<Offer[]> {
  const { sessions } = await listSessions({ ...(usesSettings && (await readSettings())), from });
  const short = terminal.shortIds(sessions.map(({ id }) => id));
  return sessions
    .map(({ id, title }): Offer => [short(id).startsWith(word) ? short(id) : id, title ?? ''])
    .filter(([offer]) => offer.startsWith(word) && PLAIN_WORD.test(offer))
    .slice(0, MOST_SESSIONS);
}
