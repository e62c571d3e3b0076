import { createWriteStream, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { causeOf, isFileFault, UsageError } from '../base/diagnostics.js';
import { clearLeftovers, replaceFile } from '../base/output-file.js';
import { realPath } from '../base/paths.js';
import { MARKER } from '../redact/marker.js';

/** Highlighting may put tags inside a marker, and Markdown escapes its brackets. */
const DECORATION = /<\/?span[^<>]*>|\\(?=\])/g;

/** Writes a document to a file, which appears whole or not at all. Returns how many distinct secrets it hides. */
export async function saveDocument(document: Iterable<string>, path: string): Promise<number> {
  const markers = new Set<string>();
  function* counted(): Generator<string> {
    for (const piece of document) {
      if (piece.includes('REDACTED'))
        for (const [marker] of piece.replace(DECORATION, '').matchAll(MARKER)) markers.add(marker);
      yield piece;
    }
  }
  const pieces = counted();
  try {
    // A device or a pipe, such as /dev/stdout, is written to and not replaced.
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) await pipeline(pieces, createWriteStream(path));
    else {
      clearLeftovers(dirname(realPath(path)));
      replaceFile(realPath(path), pieces);
    }
    return markers.size;
  } catch (error) {
    if (!isFileFault(error)) throw error;
    throw new UsageError(`cannot write ${path}: ${causeOf(error)}`);
  }
}
