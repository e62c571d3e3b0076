import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { markersIn, mayHoldKnown } from '../dist/redact/known.js';
import { kimiRedactor } from '../dist/kimi/redaction/redactor.js';
import { newTally } from '../dist/redact/text.js';
import { prompt } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';

const knowing = (...values) => kimiRedactor().knowing({ values, markers: [] });
const said = (redactor, text) => redactor.value(prompt(text)).message.content[0].text;
const streamed = (redactor, bytes) => Buffer.concat([...redactor.stream([bytes], newTally())]);

/** Pieces that share one buffer, as a file's do. */
function* chunksOf(bytes, size) {
  const shared = Buffer.alloc(size);
  for (let at = 0; at < bytes.length; at += size) yield shared.subarray(0, bytes.copy(shared, 0, at, at + size));
}

const AWKWARD = [PASSWORD, 'a"b\\c/d<9>&e', '梅子-pass-2026', 'line1-abc\nline2-def', 'smile😀-4711x'];
const unit = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
/** The inside of a JSON string, with needless escapes at some places. */
const escaped = (text, places) =>
  [...text]
    .map((one, at) => (places.includes(at) ? one.split('').map(unit).join('') : JSON.stringify(one).slice(1, -1)))
    .join('');
const layers = fc.array(fc.array(fc.nat(20), { maxLength: 4 }), { maxLength: 3 });

describe('a known value', () => {
  test('is what a rule found, unless it is short or an ordinary word', () => {
    const redactor = kimiRedactor();
    const values = [PASSWORD, 'postgres', 'ab1!', 'development-secret', '12345678'];
    expect(said(redactor, values.map((value) => `DB_PASSWORD=${value}\n`).join(''))).toBe(
      values.map((value) => `DB_PASSWORD=${markerOf(value)}\n`).join(''),
    );
    expect([...redactor.found]).toEqual([[markerOf(PASSWORD), PASSWORD]]);
    expect(redactor.knowing({ values: [], markers: [] }).found.size).toBe(0);
  });

  test('is replaced inside longer text and under any escapes', () => {
    fc.assert(
      fc.property(fc.constantFrom(...AWKWARD), layers, (value, escapes) => {
        const text = `before${escapes.reduce(escaped, value)}x`;
        const [redactor, expected] = [knowing(...AWKWARD), `before${markerOf(value)}x`];
        expect([said(redactor, text), streamed(redactor, Buffer.from(text)).toString()]).toEqual([expected, expected]);
        expect([...redactor.found]).toEqual([[markerOf(value), value]]);
      }),
    );
  });

  test('is replaced in a file that is not all UTF-8', () => {
    const around = (middle) => Buffer.concat([Buffer.from([0xff]), Buffer.from(middle)]);
    expect(streamed(knowing(AWKWARD[2]), around(AWKWARD[2]))).toEqual(around(markerOf(AWKWARD[2])));
  });

  test('is found among many that overlap', () => {
    const word = (minLength, maxLength) => fc.string({ unit: fc.constantFrom('a', '1'), minLength, maxLength });
    fc.assert(
      fc.property(fc.array(word(8, 12), { minLength: 1, maxLength: 40, size: 'max' }), word(30, 60), (values, text) => {
        const covered = (at) =>
          values.some((value) => [...value].some((_, back) => at >= back && text.startsWith(value, at - back)));
        const left = [...text].filter((_, at) => !covered(at)).join('');
        expect(said(knowing(...values), text).replace(/\[REDACTED:\w+\]/g, '')).toBe(left);
      }),
    );
  });

  test.each(['Use #.', '(#)', 'pw=#, then', '"#"', 'mysql -p#', '密码是#。', 'dev:#@host', 'a\\n#\\nb'])(
    'is known by its marker alone in %s',
    (around) => {
      for (const value of [PASSWORD, 'p@ss.word#77']) {
        const redactor = kimiRedactor().knowing({ values: [], markers: [markerOf(value)] });
        expect(said(redactor, around.replace('#', value))).toBe(around.replace('#', markerOf(value)));
        expect([...redactor.found.values()]).toEqual([value]);
      }
    },
  );
});

describe('in raw bytes', () => {
  test('no border or escape hides a value', () => {
    fc.assert(
      fc.property(fc.constantFrom(...AWKWARD), layers, fc.integer({ min: 1, max: 40 }), (value, escapes, size) => {
        const bytes = Buffer.from(`some text ${escapes.reduce(escaped, value)} more`);
        expect(mayHoldKnown(chunksOf(bytes, size), [value])).toBe(true);
        expect(mayHoldKnown(chunksOf(bytes, size), ['another-value-7'])).toBe(false);
      }),
    );
  });

  test('no border hides a marker', () => {
    const markers = ['[REDACTED:0123abcd]', '[REDACTED:ffffffff]'];
    const bytes = Buffer.from(`${markers[0]} [REDACTED:no] ${markers[1]}`);
    for (let size = 1; size < bytes.length; size++)
      expect([...markersIn(chunksOf(bytes, size))].sort()).toEqual(markers);
  });
});
