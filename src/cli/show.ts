import { createWriteStream, statSync } from 'node:fs';
import { dirname, extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Option, type Command } from 'commander';
import { causeOf } from '../base/diagnostics.js';
import { clearLeftovers, replaceFile } from '../base/output-file.js';
import { realPath } from '../base/paths.js';
import { FORMATS, readTranscript, renderTranscript, UsageError, type Format } from '../index.js';
import { asView, optionsOf, type ViewFlags } from './options.js';
import { finish, hasColor, printAll, shortPath, tell } from './output.js';

interface Flags extends ViewFlags {
  format?: Format;
  output?: string;
  injected?: boolean;
  full?: boolean;
}

const BY_EXTENSION: Record<string, Format> = {
  '.md': 'markdown',
  '.html': 'html',
  '.htm': 'html',
  '.jsonl': 'jsonl',
  '.json': 'json',
};
const TERMINAL_LINES = 20;

export function showCommand(program: Command): void {
  const command = program
    .command('show')
    .summary('print a conversation, or write it as a page')
    .description('Show a conversation as it happened, with each subagent where it was started.')
    .argument('<ref>', '<id or prefix>[/<agent>][#<record>], or `last`; with a record, its turn')
    .addOption(
      new Option('-f, --format <format>', "default: by the output's extension, else text")
        .choices(FORMATS)
        .conflicts('json'),
    )
    .option('-o, --output <file>', 'write to this file')
    .option('--injected', "include Kimi's reminders, skill texts and system prompt")
    .option('--full', 'do not shorten tool output on a terminal');
  asView(command).action(async (ref: string, flags: Flags) => {
    const { output, full, timezone } = flags;
    const format = flags.json ? 'json' : (flags.format ?? BY_EXTENSION[extname(output ?? '').toLowerCase()]);
    const toTerminal = output === undefined && process.stdout.isTTY;
    await finish(await readTranscript({ ...optionsOf(flags), ref }), {}, async (transcript) => {
      const style = {
        color: toTerminal && hasColor(process.stdout),
        maxLines: toTerminal && !full ? TERMINAL_LINES : undefined,
      };
      const pieces = await renderTranscript(transcript, { format, timezone, ...style });
      await (output === undefined ? printAll(pieces) : save(pieces, output));
    });
  });
}

async function save(pieces: Iterable<string>, path: string): Promise<void> {
  try {
    // A device or a pipe, such as /dev/stdout, is written to and not replaced.
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) await pipeline(pieces, createWriteStream(path));
    else {
      clearLeftovers(dirname(realPath(path)));
      replaceFile(realPath(path), pieces);
    }
  } catch (error) {
    throw new UsageError(`cannot write ${path}: ${causeOf(error)}`);
  }
  tell(`Wrote ${shortPath(path)}`);
}
