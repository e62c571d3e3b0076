// Several files of one session count once.
import { checkedLines } from '../../asr/checked-lines.js';
import { getMeta } from '../../asr/meta.js';
import { EXCERPT_SUFFIX, LOCAL } from '../../asr/model.js';
import { isForeign } from '../../asr/reference.js';
import { nativeOf } from '../../asr/stream.js';
import { diagnostic, isFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { entryAt } from '../../base/paths.js';
import { PRODUCER } from '../../base/version.js';
import { chooseCopy } from '../choose-copy.js';
import { periodOf, readable, type StreamFile } from './files.js';

/** The file that has all the records of the others; where they conflict, the later one. */
export const chooseStream = (copies: readonly StreamFile[], diagnostics: Diagnostic[]): StreamFile =>
  copies.reduce((kept, next) => {
    if (isExcerpt(kept) !== isExcerpt(next)) return isExcerpt(kept) ? next : kept;
    // A file is derived from another to take something out of it, such as a secret (ASR-060).
    if (isDerived(kept, next) || isDerived(next, kept)) return isDerived(kept, next) ? kept : next;
    const keys = new Map([kept, next].map((file) => [file, keysOf(file)]));
    const [first, second] = writtenAt(next) >= writtenAt(kept) ? [kept, next] : [next, kept];
    const { used, left, isConflict } = chooseCopy(first, second, {
      holds: (whole, part) => [...(keys.get(part) ?? [])].every((key) => keys.get(whole)?.has(key)),
      timeOf: (file) => periodOf([file]).last,
    });
    if (isConflict) {
      const message = `session ${used.reference} is also at ${used.path}, and neither copy has all records of the other; that later one counts`;
      diagnostics.push(diagnostic('conflicting-copies', left.path, message));
    }
    return used;
  });

const isExcerpt = ({ header }: StreamFile): boolean => header.producer.name === PRODUCER + EXCERPT_SUFFIX;

const writtenAt = ({ path }: StreamFile): number => entryAt(path)?.mtimeMs ?? 0;

function isDerived({ header }: StreamFile, source: StreamFile): boolean {
  const { derivedFrom } = header as { derivedFrom?: { sha256: string } };
  if (!derivedFrom) return false;
  try {
    using file = openLines(source.path);
    return file.extent().sha256 === derivedFrom.sha256;
  } catch (error) {
    if (isFileFault(error)) return false;
    throw error;
  }
}

/** Our own IDs come from line numbers, so it takes the time to tell a rewritten journal's records apart. */
function keysOf({ path, header }: StreamFile): Set<string> {
  const keys = new Set<string>();
  for (const { json } of readable(checkedLines(path))) {
    if (!json || json.type === 'session') continue;
    const line = getMeta(json._meta, LOCAL).line;
    if (isForeign(header)) keys.add(JSON.stringify(json.id ?? null));
    else if (nativeOf(json)) keys.add(JSON.stringify([line, json.ts]));
  }
  return keys;
}
