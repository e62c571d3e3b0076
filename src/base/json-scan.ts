// What JSON.parse does not tell: depth, repeated keys, and numbers that it would round.
import { isUtf8 } from 'node:buffer';
import { withoutBom, type RawLine } from './input-file.js';
import { isObject, tryParse, type Json, type JsonObject } from './json.js';
import { LIMITS } from './limits.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const MINUS = 0x2d;
const opens = (byte: number): boolean => (byte | 0x20) === 0x7b;
const closes = (byte: number): boolean => (byte | 0x20) === 0x7d;
const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;
const isNumberSign = (byte: number): boolean =>
  byte === 0x2e || (byte | 0x20) === 0x65 || byte === 0x2b || byte === MINUS;

export interface Outline {
  keys: number;
  depth: number;
  /** Each number that a double cannot hold. */
  inexact: { start: number; end: number }[];
}

export function outline(text: string): Outline {
  const found: Outline = { keys: 0, depth: 0, inexact: [] };
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = nextQuote(text, at + 1);
    else if (code === COLON) found.keys++;
    else if (opens(code)) found.depth = Math.max(found.depth, ++depth);
    else if (closes(code)) depth--;
    else if (isDigit(code) || code === MINUS) {
      const start = at;
      let plain = true;
      for (; at + 1 < text.length; at++) {
        const next = text.charCodeAt(at + 1);
        if (isNumberSign(next)) plain = false;
        else if (!isDigit(next)) break;
      }
      if ((!plain || at - start >= 15) && !fitsDouble(text.slice(start, at + 1)))
        found.inexact.push({ start, end: at + 1 });
    }
  }
  return found;
}

/** The next quote that no backslash escapes, or the end of the text. */
export function nextQuote(text: string, from: number): number {
  for (let at = text.indexOf('"', from); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (before >= from && text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

function fitsDouble(literal: string): boolean {
  const value = Number(literal);
  if (/^-?\d+$/.test(literal)) return Number.isSafeInteger(value);
  return Number.isFinite(value) && significantDigits(literal) === significantDigits(String(value));
}

function significantDigits(literal: string): string {
  const digits = (literal.split(/e/i)[0] as string).replace(/\D/g, '').replace(/^0+/, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return digits.slice(0, end);
}

export function countKeys(value: Json | undefined): number {
  if (typeof value !== 'object' || value === null) return 0;
  let keys = 0;
  if (Array.isArray(value)) for (const item of value) keys += countKeys(item);
  else for (const key in value) keys += 1 + countKeys(value[key]);
  return keys;
}

export type Parsed<T> =
  /** `exact` is false when the text has a repeated key, or a number that `value` holds as a string. */
  { value: T; exact: boolean; problem?: undefined } | { value?: undefined; exact: false; problem: string };

const failed = (problem: string): Parsed<never> => ({ exact: false, problem });

/** Problems are in our words: the engine's own messages quote the text, which may hold a secret. */
export function parseJson(bytes: Buffer): Parsed<Json> {
  if (!isUtf8(bytes)) return failed('not valid UTF-8');
  const text = bytes.toString();
  const { keys, depth, inexact } = outline(text);
  if (depth > LIMITS.depth) return failed(`nested deeper than the limit of ${LIMITS.depth} levels`);
  const value = tryParse(text);
  if (value === undefined) return failed('not valid JSON');
  if (inexact.length === 0) return { value, exact: countKeys(value) === keys };
  return { value: withNumbersAsStrings(text, inexact), exact: false };
}

/** Parses sound JSON, with the digits of each of these numbers as a string. */
export function withNumbersAsStrings(text: string, numbers: Outline['inexact']): Json {
  const cuts = [0, ...numbers.flatMap(({ start, end }) => [start, end]), text.length];
  const pieces = cuts.slice(1).map((cut, index) => text.slice(cuts[index], cut));
  return JSON.parse(pieces.join('"')) as Json;
}

export function parseObject(bytes: Buffer): Parsed<JsonObject> {
  const parsed = parseJson(bytes);
  return parsed.problem !== undefined || isObject(parsed.value)
    ? (parsed as Parsed<JsonObject>)
    : failed('not a JSON object');
}

/** Where the object that ends just before `end` starts, or -1. What precedes that object need not be JSON. */
export function objectStart(bytes: Buffer, end: number): number {
  if (bytes[end - 1] !== 0x7d) return -1;
  let depth = 0;
  for (let at = end - 1; at >= 0; at--) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) {
      // Inside a string every quote has a backslash before it, and the opening one has none.
      for (at--; at > 0 && (bytes[at] !== QUOTE || bytes[at - 1] === BACKSLASH);) at--;
    } else if (closes(byte)) depth++;
    else if (opens(byte) && --depth === 0) return at;
  }
  return -1;
}

/** Where the object that starts at `start` ends, or -1. `onComma` is told where each of its own members ends. */
export function objectEnd(bytes: Buffer, start: number, onComma?: (at: number) => void): number {
  let depth = 0;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (opens(byte)) depth++;
    else if (closes(byte) && --depth === 0) return at + 1;
    else if (byte === COMMA && depth === 1) onComma?.(at);
  }
  return -1;
}

/** The members of a torn object that come before the tear. */
export function leadingMembers(bytes: Buffer): JsonObject {
  const commas: number[] = [];
  const end = objectEnd(bytes, 0, (at) => commas.push(at));
  for (const cut of [end < 0 ? bytes.length : end - 1, ...commas.reverse()]) {
    const text = bytes.toString('utf8', 0, cut);
    // A number at the tear may have had more digits.
    const value = cut === bytes.length && /\d$/.test(text) ? undefined : tryParse(`${text}}`);
    if (isObject(value)) return value;
  }
  return {};
}

const isSpace = (byte: number | undefined): boolean => byte === 0x20 || byte === 0x09 || byte === 0x0d;

/** `end`, moved back over JSON white space. */
export function trimEnd(bytes: Buffer, end = bytes.length): number {
  while (isSpace(bytes[end - 1])) end--;
  return end;
}

/** A line's value: without a BOM or the CR of a CRLF. Nothing for a blank line. */
export function valueOf({ bytes, overflow }: RawLine): Buffer | undefined {
  const value = withoutBom(bytes[bytes.length - 1] === 0x0d ? bytes.subarray(0, -1) : bytes);
  return overflow || trimEnd(value) > 0 ? value : undefined;
}
