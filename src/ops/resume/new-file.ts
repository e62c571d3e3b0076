// Saves a hand-off as the one file that another agent takes.
import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { linesOf, type FileWriter, type HandOff } from '../../agents/writer.js';
import { causeOf, diagnostic, isFileFault, UsageError } from '../../base/diagnostics.js';
import { clearLeftovers, createFile, makeDir } from '../../base/output-file.js';
import { entryAt } from '../../base/paths.js';
import type { NewSession } from './request.js';

export function saveAsFile(writer: FileWriter, handOff: HandOff, output: string | undefined): NewSession {
  const file = save(writer, handOff, output);
  const { caveat, ...commands } = writer.commandsFor(file, handOff);
  const diagnostics = caveat === undefined ? [] : [diagnostic('not-resumable', file, caveat)];
  return { id: handOff.uuid, ...commands, file, diagnostics };
}

/** Writes the hand-off into a new file, and returns its path. */
function save(writer: FileWriter, handOff: HandOff, output: string | undefined): string {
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
    createFile(file, linesOf(writer, handOff));
    return file;
  } catch (error) {
    throw isFileFault(error) ? new UsageError(`cannot write ${file}: ${causeOf(error)}`) : error;
  }
}
