// A restore puts no marker over real text: what the home's copy of a session still has goes back in the marker's place.
import { join } from 'node:path';
import { InputFile } from '../../base/input-file.js';
import { entryAt, walk } from '../../base/paths.js';
import { standsFor, valuesOf } from '../../catalog/same-lines.js';
import type { SourceLine } from '../../kimi/lines/journal.js';
import type { OnHidden } from '../../kimi/redaction/redaction-of.js';
import { kimiRedactor } from '../../kimi/redaction/redactor.js';
import type { RedactOptions } from '../../redact/known.js';
import { HIDDEN_DIGEST, MARKER, MARKER_LENGTH, markersIn } from '../../redact/marker.js';
import { publicMarker } from '../../redact/marking.js';
import { knownBeforehand } from '../../redact/remembered.js';
import { newTally } from '../../redact/text.js';
import { isDistinctive } from '../../redact/words.js';

export class RealText {
  /** How many markers were handed out so far, for want of their text. */
  markersLeft = 0;
  #values?: ReadonlyMap<string, string>;

  /** Without `rules` the bundle is verbatim, and a marker in it is text like any other. */
  constructor(
    private readonly dir: string,
    private readonly rules: RedactOptions | undefined,
  ) {}

  /** What the home's lines have in the places of markers, which also tells those that another key made. */
  readonly #seen = new Map<string, string>();
  readonly #note: OnHidden = (marker, text) => {
    if (marker !== HIDDEN_DIGEST && isDistinctive(text) && !text.includes('\n')) this.#seen.set(marker, text);
  };

  /** A redacted line that the home's journal has is taken from there, whole and with its signatures. */
  *inJournal(lines: Iterable<SourceLine>, journal: string): Generator<SourceLine> {
    using file = this.rules && entryAt(journal)?.isFile() ? new InputFile(journal) : undefined;
    const natives = file && valuesOf(file);
    for (const line of lines) {
      const native = natives?.next().value as SourceLine | undefined;
      if (native && standsFor(line, native, this.#note)) yield { ...native, number: line.number };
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
      const value = this.#seen.get(marker) ?? (this.#values ??= this.#findValues()).get(marker);
      // How many layers of escapes surround a marker in JSON is unknown, so only a value that needs none goes there.
      if (value !== undefined && !(isJson && /["\\\p{Cc}]/u.test(value))) return Buffer.from(value).toString('latin1');
      this.markersLeft++;
      return marker;
    });
    return Buffer.from(text, 'latin1');
  }

  #findValues(): ReadonlyMap<string, string> {
    const redactor = kimiRedactor(knownBeforehand(this.rules ?? {}));
    for (const { path, entry } of entryAt(this.dir)?.isDirectory() ? walk(this.dir) : []) {
      if (!entry.isFile()) continue;
      using file = new InputFile(join(this.dir, path));
      if (/\.jsonl(?:\.bak)?$/.test(path)) for (const { bytes } of file.lines()) redactor.clean(bytes);
      else if (path.endsWith('.json')) redactor.clean(file.read(0, file.size));
      else for (const _piece of redactor.stream(file.chunks(), newTally()));
    }
    // A bundle that a release before 0.3.0 wrote has the public marker of each.
    const values = [...redactor.found].filter(([, { value }]) => isDistinctive(value));
    return new Map(values.flatMap(([marker, { value }]) => [marker, publicMarker(value)].map((each) => [each, value])));
  }
}
