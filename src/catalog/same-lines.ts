// Whether two versions of a lane have the same lines. A marker that we wrote matches any text.
import { createHash } from 'node:crypto';
import { isFileFault } from '../base/diagnostics.js';
import { InputFile } from '../base/input-file.js';
import { valueOf } from '../base/json-scan.js';
import type { SourceLine } from '../kimi/lines/journal.js';
import { bytesAreRedactionOf, type OnHidden } from '../kimi/redaction/redaction-of.js';
import { MARKER_START } from '../redact/marker.js';

function digestOf({ bytes, overflow }: SourceLine): string {
  const hash = createHash('sha256');
  for (const chunk of overflow?.() ?? [bytes]) hash.update(chunk);
  return hash.digest('hex');
}

const wholeOf = ({ bytes, overflow }: SourceLine): Buffer =>
  overflow ? Buffer.concat(Array.from(overflow(), (chunk) => Buffer.from(chunk))) : bytes;

export const hasSameBytes = (one: SourceLine, other: SourceLine): boolean =>
  one.overflow || other.overflow ? digestOf(one) === digestOf(other) : one.bytes.equals(other.bytes);

/** Whether a line of a redacted bundle is another line, or what redaction made of it, also by way of a restore. */
export const standsFor = (kept: SourceLine, native: SourceLine, onHidden?: OnHidden): boolean =>
  hasSameBytes(kept, native) ||
  ((kept.redacted !== undefined || kept.bytes.includes(MARKER_START) || native.bytes.length > kept.bytes.length) &&
    bytesAreRedactionOf(wholeOf(kept), wholeOf(native), onHidden));

/** The markers of a restored journal were not written for this line, and must not pass for the text that they hide. */
export const isSameLine = (one: SourceLine, other: SourceLine): boolean =>
  hasSameBytes(one, other) ||
  (one.redacted !== undefined && standsFor(one, other)) ||
  (other.redacted !== undefined && standsFor(other, one));

/** A journal's lines as a stream would keep them: without blank ones, a BOM or a CR. */
export function* valuesOf(journal: InputFile): Generator<SourceLine> {
  for (const line of journal.lines()) {
    const bytes = valueOf(line);
    if (bytes) yield { ...line, bytes };
  }
}

export function* valuesAt(path: string): Generator<SourceLine> {
  using journal = new InputFile(path);
  yield* valuesOf(journal);
}

/** How the first version stands to the second. */
export type Relation = 'same' | 'longer' | 'shorter' | 'diverged';

export function relate(first: Iterable<SourceLine>, second: Iterable<SourceLine>, agree = isSameLine): Relation {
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
export function beginsWith(whole: Iterable<SourceLine>, part: Iterable<SourceLine>, agree = isSameLine): boolean {
  try {
    const relation = relate(whole, part, agree);
    return relation === 'same' || relation === 'longer';
  } catch (error) {
    if (isFileFault(error)) return false;
    throw error;
  }
}
