// A test on raw bytes that rules out most lanes without mapping them.
import { ByteSearch } from '../../base/byte-search.js';
import { ANY_COLOUR_CODE } from '../../base/colour-codes.js';
import { isFileFault } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { MARKER_START, markersIn } from '../../redact/marker.js';
import { unicodeFormsOf, type Term } from './pattern.js';

const MOST_NEEDLE = 64;
const OVERLAP = 8 * MOST_NEEDLE;
const MARKER_WORD = Buffer.from(MARKER_START.slice(1));
const ESCAPE = Buffer.from('\\u');
const COLOUR_STARTS = ['\\u001b[', '\x1b['].map((start) => Buffer.from(start));

type ChunkTest = (chunk: Buffer, search: ByteSearch) => boolean;

/** Gives the terms that a file can hold. It may name one in vain, but leaves none out. */
export function byteFilter(terms: readonly Term[]): (path: string) => Set<Term> {
  const search = ByteSearch.create();
  if (!search) return () => new Set(terms);
  const tests = terms.map((term) => ({ term, test: termTest(term) }));

  return (path) => {
    const held = new Set(tests.flatMap(({ term, test }) => (test ? [] : term)));
    if (held.size === terms.length) return held;
    try {
      using input = openLines(path);
      for (const chunk of input.chunks(0, input.size, OVERLAP, search.buffer)) {
        search.use(chunk.length);
        const note = (bytes: Buffer): void => {
          for (const { term, test } of tests) if (!held.has(term) && test?.(bytes, search)) held.add(term);
        };
        note(chunk);
        if (held.size < terms.length && COLOUR_STARTS.some((start) => search.indexOf(start, 0, true) >= 0)) {
          const text = chunk.toString('latin1');
          // With codes between its letters, a word may reach further into the next chunk than the overlap does.
          if (chunk.length < input.size && text.slice(-OVERLAP).search(ANY_COLOUR_CODE) >= 0) return new Set(terms);
          const plain = search.buffer.subarray(0, search.buffer.write(text.replace(ANY_COLOUR_CODE, ''), 'latin1'));
          search.use(plain.length);
          note(plain);
        }
        if (held.size === terms.length) break;
      }
      return held;
    } catch (error) {
      if (!isFileFault(error)) throw error;
      // The full reading says what is wrong with it.
      return new Set(terms);
    }
  };
}

/** Nothing if bytes cannot rule the term out. */
function termTest({ text, regex, ignoreCase, readings }: Term): ChunkTest | undefined {
  const literals = new Set([...unicodeFormsOf(text), ...readings.map(({ secret }) => secret)]);
  const tests = [...literals].map((literal) => literalTest(literal, ignoreCase));
  if (regex || !tests.every((test) => test !== undefined)) return undefined;
  // A bundle has the marker in the secret's place, and so has a home that was restored from one.
  const markers = new Set(readings.map(({ marker }) => marker));
  if (markers.size > 0)
    tests.push(
      (chunk, search) =>
        search.indexOf(MARKER_WORD) >= 0 && [...markersIn([chunk])].some((marker) => markers.has(marker)),
    );
  return (chunk, search) => tests.some((test) => test(chunk, search));
}

function literalTest(literal: string, anyCase: boolean): ChunkTest | undefined {
  // JSON has its own spelling for some characters, and bytes know the case of ASCII only.
  const plain = (character: string): boolean =>
    !/["\\/\p{Cc}\p{Cs}]/u.test(character) &&
    (!anyCase || character < '\x80' || character.toLowerCase() === character.toUpperCase());
  const runs = Array.from(literal, (character) => (plain(character) ? character : '\n'))
    .join('')
    .split('\n');
  const run = Array.from(runs.reduce((longest, next) => (next.length > longest.length ? next : longest)))
    .slice(0, MOST_NEEDLE)
    .join('');
  // A marker is in the records, but not in the journal.
  if (run === '' || /REDACTED/.test(literal) || (anyCase && /redacted/i.test(literal))) return undefined;

  const needle = Buffer.from(run);
  const spellings = anyCase ? run.toLowerCase() + run.toUpperCase() : run;
  const units = new Set(spellings.split('').map((unit) => unit.charCodeAt(0)));
  return (chunk, search) => search.indexOf(needle, 0, anyCase) >= 0 || hasEscapeOf(units, chunk, search);
}

/** Any character may be written as `\uXXXX`. */
function hasEscapeOf(units: ReadonlySet<number>, chunk: Buffer, search: ByteSearch): boolean {
  for (let at = search.indexOf(ESCAPE); at >= 0; at = search.indexOf(ESCAPE, at + 2))
    if (units.has(parseInt(chunk.toString('latin1', at + 2, at + 6), 16))) return true;
  return false;
}
