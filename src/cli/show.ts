import { extname } from 'node:path';
import { Option, type Command } from 'commander';
import { FORMATS, readTranscript, renderTranscript, UsageError, type Format } from '../library/for-cli.js';
import { asView, optionsOf, refOrLatest, type ViewFlags } from './options.js';
import { finish, hasColor, printOrSave } from './output.js';
import { follow } from './show-follow.js';
import { showPatch } from './show-patch.js';

interface Flags extends ViewFlags {
  format?: Format | 'patch';
  output?: string;
  injected?: boolean;
  full?: boolean;
  follow?: boolean;
}

const BY_EXTENSION: Record<string, Flags['format']> = {
  '.md': 'markdown',
  '.html': 'html',
  '.htm': 'html',
  '.jsonl': 'jsonl',
  '.json': 'json',
  '.patch': 'patch',
  '.diff': 'patch',
};
/** Text under such a name would be a file that its own program cannot open. */
const NOT_WRITTEN =
  /^\.(?:pdf|docx?|odt|rtf|pages|epub|tex|ps|xps|xlsx?|ods|csv|tsv|parquet|pptx?|odp|png|jpe?g|gif|webp|svg|xml|ya?ml|toml|ipynb|mht(?:ml)?|zip|t?gz|tar|db|sqlite3?)$/;
const TERMINAL_LINES = 20;

function formatOf({ json, format, output = '' }: Flags): Flags['format'] {
  const ending = extname(output).toLowerCase();
  if (NOT_WRITTEN.test(ending)) {
    const page = `${output.slice(0, -ending.length)}.html`;
    throw new UsageError(`show writes no ${ending} files; write the page with -o ${page} and print it from a browser`);
  }
  return json ? 'json' : (format ?? BY_EXTENSION[ending]);
}

export function showCommand(program: Command): void {
  const command = program
    .command('show')
    .summary('print a conversation, or write it as a page')
    .description('Show a conversation as it happened, with each subagent where it was started.')
    .argument(
      '[ref]',
      "an ID, a title, a part of either, or `last`; add /<agent> or #<record> for a part (default: on a terminal this project's latest, else `last`)",
    )
    .addOption(
      new Option('-f, --format <format>', "default: by the output's extension, else text")
        .choices([...FORMATS, 'patch'])
        .conflicts('json'),
    )
    .option('-o, --output <file>', 'write to this file')
    .addOption(
      new Option('--follow', 'go on printing as the session grows, until Ctrl-C').conflicts(['json', 'output']),
    )
    .option('--injected', "include Kimi's reminders, skill texts and system prompt")
    .option('--full', 'do not shorten tool output on a terminal');
  asView(command).action(async (ref: string | undefined, flags: Flags) => {
    const { output, full, timezone } = flags;
    const format = formatOf(flags);
    const options = { ...optionsOf(flags), ...refOrLatest(ref, flags) };
    const toTerminal = output === undefined && process.stdout.isTTY;
    const style = {
      timezone,
      color: toTerminal && hasColor(process.stdout),
      maxLines: toTerminal && !full ? TERMINAL_LINES : undefined,
    };
    if (flags.follow && (format ?? 'text') !== 'text') throw new UsageError('--follow prints only the text format');
    if (flags.follow) return follow({ ...options, resumeHere: toTerminal }, style);
    if (format === 'patch') return showPatch(options);
    await finish(await readTranscript({ ...options, resumeHere: toTerminal }), {}, async (transcript) =>
      printOrSave(await renderTranscript(transcript, { format, ...style }), output),
    );
  });
}
