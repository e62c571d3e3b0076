// What redaction has to be told of a format: which of its strings are structure, and which are people's text.
import type { Json } from '../base/json.js';
import type { Span } from './words.js';

/** How far a person's rule, or a known value, may change a string. */
export type Place =
  | 'fixed'
  | 'text'
  /** Text that must stay absolute if it is. */
  | 'path'
  /** Text among which the agent puts notices that a reader relies on. */
  | 'output'
  /** A tool's arguments as JSON text. */
  | 'arguments'
  /** A string by itself, which may hold a row or name a folder. */
  | 'document';

/** What the keys and values of an object are. A format names its own zones, beside `text` and `arguments`. */
export type Zone = string;

export interface Grammar {
  /** Whether a key holds a provider's signature, given the other keys of its object. */
  isSignatureKey(key: string, siblings: () => readonly string[]): boolean;
  /** A quick test, which may say yes in vain. */
  mayHoldSignature(json: string): boolean;
  isMediaUrl(text: string): boolean;
  /** For damaged JSON, in which a string's place is unknown. */
  isFormatWord(text: string): boolean;
  rootZone(value: Json | undefined): Zone;
  memberZone(zone: Zone, key: string, value: Json | undefined): Zone;
  keyPlace(zone: Zone, key: string): Place;
  valuePlace(zone: Zone, key: string, text: () => string): Place;
  /** The parts of a string that must stay, in order. */
  fixedSpans(text: string, place: Place): Span[];
  /** The whole records in a damaged line that are still read. */
  salvage(bytes: Buffer): { record: Json; start: number; end: number }[];
  /** A record that holds a message's text in its field `text`. */
  messageWith(text: string): { text: string };
}
