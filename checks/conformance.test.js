import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { publishedRecord } from '../dist/asr/validate/records.js';
import { check } from '../dist/asr/validate/shape.js';
import { placesIn } from '../test/support/arbitrary.js';
import { run } from '../test/support/command.js';
import { linesOf, readJson } from '../test/support/files.js';
import { CONFORMANCE, passesSchema } from './shared.js';

const cases = readdirSync(CONFORMANCE);

test.each(cases)('%s gives exactly its expected diagnostics', (name) => {
  const path = join(CONFORMANCE, name, 'expected.json');
  const expected = existsSync(path) ? readJson(path) : [];
  const errors = expected.filter(({ severity }) => severity === 'error').length;
  const { status, json } = run(['validate', join(CONFORMANCE, name, 'stream.jsonl'), '--json']);
  expect(json).toEqual({
    valid: errors === 0,
    errors,
    warnings: expected.length - errors,
    diagnostics: expected.map((entry) => ({ ...entry, message: expect.any(String) })),
  });
  expect(status).toBe(errors === 0 ? 0 : 1);
});

const records = cases
  .flatMap((name) => linesOf(join(CONFORMANCE, name, 'stream.jsonl')))
  .flatMap((line) => {
    try {
      return JSON.parse(line);
    } catch {
      return [];
    }
  })
  // Annotations have a shape of their own, and this revision of the schema predates ASR-079.
  .filter((record) => record?.type && record.type !== 'annotation' && !('approvalId' in record));

test('our shapes and the published schema agree on records with fields swapped about', () => {
  const members = records.flatMap(placesIn).map(([owner, key]) => [key, owner[key]]);
  const odd = [null, true, -1, 0, 1.5, '', ' ', 'a/b', 'a\\b', '\n', [], {}, [{}], undefined];
  const change = fc.tuple(fc.nat(), fc.constantFrom(...members), fc.option(fc.constantFrom(...odd)), fc.boolean());
  fc.assert(
    fc.property(fc.constantFrom(...records), fc.array(change, { maxLength: 2 }), (original, changes) => {
      const draft = structuredClone(original);
      for (const [index, [name, value], oddValue, adds] of changes) {
        const places = placesIn(draft);
        const [owner, key] = places[index % places.length];
        owner[adds && !Array.isArray(owner) ? name : key] = structuredClone(oddValue === null ? value : oddValue);
      }
      const record = JSON.parse(JSON.stringify(draft));
      fc.pre(record.type !== 'annotation');
      expect(check(publishedRecord, record).length === 0, JSON.stringify(record)).toBe(passesSchema(record));
    }),
    { numRuns: 50_000 },
  );
});
