// A test on raw bytes that rules out most lanes without mapping them.
import { isFileFault } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { markersIn } from '../../redact/known.js';
import { MARKER_START } from '../../redact/marker.js';
import { escapeRegExp, type Query } from './pattern.js';

const MOST_NEEDLE = 64;
const OVERLAP = 8 * MOST_NEEDLE;

type ChunkTest = (chunk: Buffer) => boolean;

const MARKER_WORD = Buffer.from(MARKER_START.slice(1));

/** Whether a file can hold a match. It may say yes in vain, but never no. */
export function byteFilter({ text, regex, ignoreCase, file, readings }: Query): (path: string) => boolean {
  if (regex && text !== '') return () => true;
  const literals = new Set([text, ...readings.map(({ secret }) => secret)]);
  const tests =
    text === ''
      ? [chunkTest(file?.split(/[\\/]/).at(-1) ?? '', true)]
      : [...literals].map((literal) => chunkTest(literal, ignoreCase));
  if (!tests.every((test) => test !== undefined)) return () => true;
  // A bundle has the marker in the secret's place, and so has a home that was restored from one.
  const markers = new Set(readings.map(({ marker }) => marker));
  if (markers.size > 0)
    tests.push((chunk) => chunk.includes(MARKER_WORD) && [...markersIn([chunk])].some((marker) => markers.has(marker)));

  return (path) => {
    try {
      using input = openLines(path);
      for (const chunk of input.chunks(0, input.size, OVERLAP)) if (tests.some((test) => test(chunk))) return true;
      return false;
    } catch (error) {
      if (!isFileFault(error)) throw error;
      // The full reading says what is wrong with it.
      return true;
    }
  };
}

/** With `blind`, in any case. Nothing if bytes cannot rule the literal out. */
function chunkTest(literal: string, blind: boolean): ChunkTest | undefined {
  // JSON has its own spelling for some characters, and bytes know the case of ASCII only.
  const plain = (character: string): boolean =>
    !/["\\/\p{Cc}\p{Cs}]/u.test(character) &&
    (!blind || character < '\x80' || character.toLowerCase() === character.toUpperCase());
  const runs = Array.from(literal, (character) => (plain(character) ? character : '\n'))
    .join('')
    .split('\n');
  const run = Array.from(runs.reduce((longest, next) => (next.length > longest.length ? next : longest)))
    .slice(0, MOST_NEEDLE)
    .join('');
  // A marker is in the records, but not in the journal.
  if (run === '' || /REDACTED/i.test(literal)) return undefined;

  const needle = Buffer.from(run);
  const anyCase = blind && /[a-z]/i.test(run) ? new RegExp(escapeRegExp(needle.toString('latin1')), 'i') : undefined;
  const escapable = new Set(
    Array.from(blind ? run.toLowerCase() + run.toUpperCase() : run).flatMap((character) =>
      character.split('').map((unit) => unit.charCodeAt(0)),
    ),
  );
  return (chunk) =>
    (anyCase ? anyCase.test(chunk.toString('latin1')) : chunk.includes(needle)) || hasEscapeOf(escapable, chunk);
}

const ESCAPE = Buffer.from('\\u');

/** Any character may be written as `\uXXXX`. */
function hasEscapeOf(units: ReadonlySet<number>, bytes: Buffer): boolean {
  for (let at = bytes.indexOf(ESCAPE); at >= 0; at = bytes.indexOf(ESCAPE, at + 2)) {
    if (units.has(parseInt(bytes.toString('latin1', at + 2, at + 6), 16))) return true;
  }
  return false;
}
