// Whether two versions of a lane have the same lines. A redacted line is known by the digest of its original.
import { createHash } from 'node:crypto';
import { isFileFault } from '../base/diagnostics.js';
import type { InputFile } from '../base/input-file.js';
import { valueOf } from '../base/json-scan.js';
import type { SourceLine } from '../kimi/lines/journal.js';
import { digestOfOriginal } from '../redact/redactor.js';

export function digestOfLine({ bytes, overflow }: SourceLine): string {
  const hash = createHash('sha256');
  for (const chunk of overflow?.() ?? [bytes]) hash.update(chunk);
  return digestOfOriginal(hash.digest('hex'));
}

export const originalDigest = (line: SourceLine): string => line.redacted?.original ?? digestOfLine(line);

/** A journal's lines as a stream would keep them: without blank ones, a BOM or a CR. */
export function* valuesOf(journal: InputFile): Generator<SourceLine> {
  for (const line of journal.lines()) {
    const bytes = valueOf(line);
    if (bytes) yield { ...line, bytes };
  }
}

/** How the first version stands to the second. */
export type Relation = 'same' | 'longer' | 'shorter' | 'diverged';

export function relate(
  first: Iterable<SourceLine>,
  second: Iterable<SourceLine>,
  agree = (one: SourceLine, other: SourceLine): boolean => originalDigest(one) === originalDigest(other),
): Relation {
  const others = second[Symbol.iterator]();
  try {
    for (const line of first) {
      const other = others.next();
      if (other.done) return 'longer';
      if (!agree(line, other.value)) return 'diverged';
    }
    return others.next().done ? 'same' : 'shorter';
  } finally {
    others.return?.();
  }
}

/** Whether `whole` begins with all the lines of `part`. What cannot be read proves nothing. */
export function beginsWith(whole: Iterable<SourceLine>, part: Iterable<SourceLine>): boolean {
  try {
    const relation = relate(whole, part);
    return relation === 'same' || relation === 'longer';
  } catch (error) {
    if (isFileFault(error)) return false;
    throw error;
  }
}
