// The lines and files of a session that have a secret's marker once they are redacted.
import type { Redaction } from '../asr/model.js';
import { withoutBom, type InputFile } from '../base/input-file.js';
import { asNumber } from '../base/json.js';
import { toMillis } from '../base/time.js';
import { readLine } from '../kimi/lines/journal.js';
import { isUntouched, isWholeJson } from '../kimi/redaction/files.js';
import { mergeRedactions } from '../redact/cleaner.js';
import { markersIn } from '../redact/marker.js';
import { redactionOf, type Redactor } from '../redact/redactor.js';
import { newTally } from '../redact/text.js';

export interface MarkedText {
  markers: Set<string>;
  /** Those of the markers whose value is in the file itself. */
  inClear: string[];
  removal?: Redaction;
  /** When a line was written. */
  time?: () => number | undefined;
  /** Where it is not of the file that holds it, as the state in a stream is not. */
  path?: string;
}

function marked(markers: Set<string>, before: () => Set<string>, now?: Redaction, earlier?: Redaction): MarkedText[] {
  if (markers.size === 0) return [];
  const had = now ? before() : markers;
  // A line can have a marker and its value too, which only the count shows.
  const fresh = [...markers].filter((marker) => !had.has(marker));
  const inClear = fresh.length === 0 && Object.keys(now?.secrets ?? {}).length > 0 ? [...markers] : fresh;
  return [{ markers, inClear, removal: mergeRedactions(earlier, now) }];
}

export function inJson(original: Buffer, redactor: Redactor, earlier?: Redaction): MarkedText[] {
  if (!redactor.mayFindIn(original)) return [];
  const cleaned = redactor.clean(original);
  return marked(markersIn([cleaned?.bytes ?? original]), () => markersIn([original]), cleaned?.redaction, earlier);
}

export function inText(chunks: () => Iterable<Buffer>, redactor: Redactor, earlier?: Redaction): MarkedText[] {
  const tally = newTally();
  const markers = markersIn(redactor.stream(chunks(), tally));
  return marked(markers, () => markersIn(chunks()), redactionOf(tally), earlier);
}

export function inJournalLine(bytes: Buffer, redactor: Redactor, earlier?: Redaction): MarkedText[] {
  const time = (): number | undefined => {
    const line = readLine({ number: 0, bytes });
    return toMillis(asNumber(line?.problem === undefined ? line?.records[0]?.time : undefined));
  };
  return inJson(bytes, redactor, earlier).map((text) => ({ ...text, time }));
}

export function* inJournal(redactor: Redactor, journal: InputFile, offset = 0): Generator<MarkedText> {
  for (const { bytes, overflow } of journal.lines({ from: { number: 1, offset } })) {
    if (overflow) yield* inText(overflow, redactor);
    else if (redactor.mayFindIn(bytes)) yield* inJournalLine(withoutBom(bytes), redactor);
  }
}

export function inFile(path: string, file: InputFile, redactor: Redactor, earlier?: Redaction): MarkedText[] {
  if (isUntouched(path, file)) return [];
  return isWholeJson(path, file)
    ? inJson(withoutBom(file.read(0, file.size)), redactor, earlier)
    : inText(() => file.chunks(), redactor, earlier);
}
