import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fingerprintsOf } from '../dist/redact/fingerprint.js';
import { knowing as knownWith, NOTHING_KNOWN } from '../dist/redact/known.js';
import { markersIn } from '../dist/redact/marker.js';
import { kimiRedactor } from '../dist/kimi/redaction/redactor.js';
import { newTally } from '../dist/redact/text.js';
import { prompt } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';

const knowing = (...values) =>
  kimiRedactor(
    knownWith(
      NOTHING_KNOWN,
      values.flatMap((value) => fingerprintsOf(value, markerOf(value))),
    ),
  );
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
  test('is replaced inside longer text and under any escapes', () => {
    fc.assert(
      fc.property(fc.constantFrom(...AWKWARD), layers, (value, escapes) => {
        const text = `before${escapes.reduce(escaped, value)}x`;
        const [redactor, expected] = [knowing(...AWKWARD), `before${markerOf(value)}x`];
        expect([said(redactor, text), streamed(redactor, Buffer.from(text)).toString()]).toEqual([expected, expected]);
        expect([...redactor.found.keys()]).toEqual([markerOf(value)]);
      }),
    );
  });

  test('is replaced in a file that is not all UTF-8', () => {
    const around = (middle) => Buffer.concat([Buffer.from([0xff]), Buffer.from(middle)]);
    expect(streamed(knowing(AWKWARD[2]), around(AWKWARD[2]))).toEqual(around(markerOf(AWKWARD[2])));
  });

  test.each([
    ['percent-encoded', 'p@ss w0rd/77', 'p%40ss%20w0rd%2F77'],
    ['as a form sends it', 'p@ss w0rd/77', 'p%40ss+w0rd%2f77'],
    ['decoded', 'p%40ss-w0rd-77', 'p@ss-w0rd-77'],
    ['with colour codes inside', PASSWORD, 'quince4-\x1b[1;31mLantern\x1b[0m-92'],
    ['as a line of a key', `${'A1b2'.repeat(16)}\n${'Z9y8'.repeat(16)}`, 'Z9y8'.repeat(16)],
  ])('is replaced %s', (_, value, spelling) => {
    expect(said(knowing(value), `see ${spelling}.`)).toBe(`see ${markerOf(value)}.`);
  });

  test('is replaced in a file in UTF-16, which stays in UTF-16', () => {
    const wide = (value) => Buffer.from(`\ufeffUse ${value} here`, 'utf16le');
    expect(streamed(knowing(PASSWORD), wide(PASSWORD))).toEqual(wide(markerOf(PASSWORD)));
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
        const redactor = kimiRedactor(knownWith(NOTHING_KNOWN, [], [markerOf(value)]));
        expect(said(redactor, around.replace('#', value))).toBe(around.replace('#', markerOf(value)));
        expect([...redactor.found.values()]).toMatchObject([{ value }]);
      }
    },
  );
});

describe('in raw bytes', () => {
  test('no border or escape hides a value', () => {
    fc.assert(
      fc.property(fc.constantFrom(...AWKWARD), layers, fc.integer({ min: 1, max: 40 }), (value, escapes, size) => {
        const bytes = Buffer.from(`some text ${escapes.reduce(escaped, value)} more`);
        expect(knowing(value).mayChange(chunksOf(bytes, size))).toBe(true);
        expect(knowing('another-value-7').mayChange(chunksOf(bytes, size))).toBe(false);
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
