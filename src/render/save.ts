import { createWriteStream, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { causeOf, isFileFault, UsageError } from '../base/diagnostics.js';
import { clearLeftovers, replaceFile } from '../base/output-file.js';
import { realPath } from '../base/paths.js';

/** Writes a document to a file, which appears whole or not at all. */
export async function saveDocument(pieces: Iterable<string>, path: string): Promise<void> {
  try {
    // A device or a pipe, such as /dev/stdout, is written to and not replaced.
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) await pipeline(pieces, createWriteStream(path));
    else {
      clearLeftovers(dirname(realPath(path)));
      replaceFile(realPath(path), pieces);
    }
  } catch (error) {
    if (!isFileFault(error)) throw error;
    throw new UsageError(`cannot write ${path}: ${causeOf(error)}`);
  }
}
