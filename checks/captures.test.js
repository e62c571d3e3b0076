import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { usageReport, writeTables } from '../dist/index.js';
import { checkEveryCut } from '../test/support/cuts.js';
import { openTables, TOTALS } from '../test/support/duckdb.js';
import { capturesIn, ROOT, scratch } from '../test/support/files.js';
import { exported } from '../test/support/home.js';
import { describeCapture } from '../test/support/truth.js';
import { CAPTURES, passesSchema } from './shared.js';

function checkRecord(record) {
  expect(passesSchema(record) ? [] : passesSchema.errors, record.id).toEqual([]);
}

for (const name of capturesIn(CAPTURES)) describeCapture(CAPTURES, name, checkRecord);

test('the captures hold no secret, and none is found in them', async () => {
  expect((await exported(CAPTURES)).report).toMatchObject({ redactions: 0, errors: 0 });
});

test('DuckDB gets the totals of usage from the tables, for each session', async () => {
  const output = scratch();
  await writeTables({ from: [CAPTURES], output });
  const query = await openTables(output);
  const { rows, totals } = await usageReport({ from: [CAPTURES], by: 'session' });
  expect(totals).toMatchObject((await query(TOTALS))[0]);
  for (const row of rows.filter(({ requests }) => requests > 0))
    expect(row).toMatchObject((await query(`${TOTALS} AND session_id = '${row.sessionId}'`))[0]);
});

test('the registry entry and the table of releases are what the captures give', () => {
  const script = join(ROOT, 'scripts/evidence.mjs');
  const { status, stderr } = spawnSync(process.execPath, [script, '--check'], { encoding: 'utf8' });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});

test.each(capturesIn(CAPTURES))('the status line has the totals of usage at every step of %s', (name) =>
  checkEveryCut(join(CAPTURES, name)),
);
