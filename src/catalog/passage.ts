// The places in a session's files that have a secret's marker once they are redacted.
import type { Redaction } from '../asr/model.js';
import type { InputFile } from '../base/input-file.js';
import { mergeRedactions } from '../redact/cleaner.js';
import { markersIn } from '../redact/known.js';
import { MARKER_START } from '../redact/marker.js';
import type { Redactor } from '../redact/redactor.js';
import { newTally } from '../redact/text.js';

interface Origin {
  /** Relative to the session's folder. */
  path: string;
  /** For a line of a journal. */
  agentId?: string;
  /** In an earlier version of the file. */
  superseded?: boolean;
}

/** A journal's line, or another file, that has markers once it is redacted. */
export interface Passage extends Origin {
  markers: Set<string>;
  removal?: Redaction;
  /** When a line was written. */
  time?: () => number | undefined;
  /** A line's redacted bytes. */
  bytes?: Buffer;
}

export type Marked = Omit<Passage, keyof Origin>;

export interface Part {
  file: string;
  /** Without a redactor, it gives the markers that are there already. */
  read(redactor: Redactor | undefined): Iterable<Passage>;
  /** For a lane's file that only grows: the same, from a line's offset on. */
  growing?: { agentId: string; read(redactor: Redactor, file: InputFile, offset: number): Iterable<Passage> };
}

const NONE = new Set<string>();
const MARKER_WORD = Buffer.from(MARKER_START.slice(1));

export function inJson(original: Buffer, redactor: Redactor | undefined, earlier?: Redaction): Marked {
  const cleaned = redactor?.clean(original);
  const bytes = cleaned?.bytes ?? original;
  const markers = bytes.includes(MARKER_WORD) ? markersIn([bytes]) : NONE;
  return { markers, bytes, removal: mergeRedactions(earlier, cleaned?.redaction) };
}

export function inText(chunks: Iterable<Buffer>, redactor: Redactor | undefined, earlier?: Redaction): Marked {
  const tally = newTally();
  const markers = markersIn(redactor ? redactor.stream(chunks, tally) : chunks);
  return { markers, removal: mergeRedactions(earlier, { ...tally, original: '' }) };
}
