// A restore puts no marker over real text: what the home's copy of a session still has goes back in the marker's place.
import { join } from 'node:path';
import { InputFile } from '../../base/input-file.js';
import { parseJson } from '../../base/json-scan.js';
import { entryAt, walk } from '../../base/paths.js';
import { digestOfLine, originalDigest, valuesOf } from '../../catalog/same-lines.js';
import type { SourceLine } from '../../kimi/lines/journal.js';
import { isRedactionOf } from '../../kimi/redaction/redaction-of.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import { mayHoldSignature } from '../../kimi/redaction/vocabulary.js';
import { markersIn } from '../../redact/known.js';
import { MARKER, MARKER_LENGTH, MARKER_START } from '../../redact/marker.js';
import { newTally } from '../../redact/text.js';

/** Whether a bundle's line is the home's, or what redaction made of it, also by way of an earlier restore. */
export function standsFor(kept: SourceLine, native: SourceLine): boolean {
  if ([originalDigest(kept), digestOfLine(kept)].includes(digestOfLine(native))) return true;
  const [keptValue, nativeValue] = [kept, native].map(({ bytes }) => parseJson(bytes).value);
  const wasRedacted = kept.bytes.includes(MARKER_START) || mayHoldSignature(native.bytes.toString());
  return !kept.redacted && wasRedacted && keptValue !== undefined && isRedactionOf(keptValue, nativeValue);
}

export class RealText {
  /** How many markers were handed out so far, for want of their text. */
  markersLeft = 0;
  #values?: ReadonlyMap<string, string>;

  /** Without `rules` the bundle is verbatim, and a marker in it is text like any other. */
  constructor(
    private readonly dir: string,
    private readonly rules: readonly string[] | undefined,
  ) {}

  /** A redacted line that the home's journal has is taken from there, whole and with its signatures. */
  *inJournal(lines: Iterable<SourceLine>, journal: string): Generator<SourceLine> {
    using file = this.rules && entryAt(journal)?.isFile() ? new InputFile(journal) : undefined;
    const natives = file && valuesOf(file);
    for (const line of lines) {
      const native = natives?.next().value as SourceLine | undefined;
      if (native && standsFor(line, native)) yield { ...native, number: line.number };
      else yield line.overflow ? line : { ...line, bytes: this.#reveal(line.bytes, true) };
    }
  }

  *inFile(chunks: Iterable<Buffer>, isJson: boolean): Generator<Buffer> {
    let held = Buffer.alloc(0);
    for (const chunk of chunks) {
      held = Buffer.concat([held, chunk]);
      // A marker may go on in the next chunk.
      const open = held.lastIndexOf('[');
      const end = open >= 0 && open > held.length - MARKER_LENGTH ? open : held.length;
      yield this.#reveal(held.subarray(0, end), isJson);
      held = held.subarray(end);
    }
    yield held;
  }

  #reveal(bytes: Buffer, isJson: boolean): Buffer {
    if (!this.rules || markersIn([bytes]).size === 0) return bytes;
    // Latin-1 maps any bytes to text and back.
    const text = bytes.toString('latin1').replace(MARKER, (marker) => {
      const value = (this.#values ??= this.#findValues()).get(marker);
      // How many layers of escapes surround a marker in JSON is unknown, so only a value that needs none goes there.
      if (value !== undefined && !(isJson && /["\\\p{Cc}]/u.test(value))) return Buffer.from(value).toString('latin1');
      this.markersLeft++;
      return marker;
    });
    return Buffer.from(text, 'latin1');
  }

  #findValues(): ReadonlyMap<string, string> {
    const redactor = kimiRedactor(this.rules).knowing({ values: [], markers: [] });
    for (const { path, entry } of entryAt(this.dir)?.isDirectory() ? walk(this.dir) : []) {
      if (!entry.isFile()) continue;
      using file = new InputFile(join(this.dir, path));
      if (/\.jsonl(?:\.bak)?$/.test(path)) for (const { bytes } of file.lines()) redactor.clean(bytes);
      else if (path.endsWith('.json')) redactor.clean(file.read(0, file.size));
      else for (const _piece of redactor.stream(file.chunks(), newTally()));
    }
    return redactor.found;
  }
}
