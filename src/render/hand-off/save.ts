// Puts a hand-off into a new file.
import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { causeOf, isFileFault, UsageError } from '../../base/diagnostics.js';
import type { Json } from '../../base/json.js';
import { clearLeftovers, createFile, makeDir } from '../../base/output-file.js';
import { entryAt } from '../../base/paths.js';
import type { HandOff, Writer } from './writer.js';

/** Returns the file's path. */
export function save(writer: Writer, handOff: HandOff, output: string | undefined): string {
  const usual = writer.placeOf(handOff);
  let file = resolve(output ?? usual);
  try {
    if (/[/\\]$/.test(output ?? '') || statSync(file, { throwIfNoEntry: false })?.isDirectory())
      file = join(file, basename(usual));
    if (entryAt(file)) throw new UsageError(`${file} exists, and is never overwritten; name another file`);
    if (!file.endsWith(writer.ending ?? ''))
      throw new UsageError(`that agent takes only a file whose name ends in ${writer.ending}; name another file`);
    makeDir(dirname(file));
    clearLeftovers(dirname(file));
    createFile(file, jsonLines(writer.write(handOff)));
    return file;
  } catch (error) {
    throw isFileFault(error) ? new UsageError(`cannot write ${file}: ${causeOf(error)}`) : error;
  }
}

/** An API refuses half of a surrogate pair, which cut output can end in. */
const wellFormed = (_key: string, value: Json): Json =>
  typeof value === 'string' ? value.replace(/\p{Cs}/gu, '\uFFFD') : value;

function* jsonLines(values: Iterable<unknown>): Generator<string> {
  for (const value of values) yield `${JSON.stringify(value, wellFormed)}\n`;
}
