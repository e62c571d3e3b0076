import { expect, test } from 'vitest';
import { exported } from '../test/support/home.js';
import { capturesIn, describeCapture } from '../test/support/truth.js';
import { CAPTURES, passesSchema } from './shared.js';

function checkRecord(record) {
  expect(passesSchema(record) ? [] : passesSchema.errors, record.id).toEqual([]);
}

for (const name of capturesIn(CAPTURES)) describeCapture(CAPTURES, name, checkRecord);

test('the captures hold no secret, and none is found in them', async () => {
  expect((await exported(CAPTURES)).report).toMatchObject({ redactions: 0, errors: 0 });
});
