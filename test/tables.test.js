import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { usageReport, writeTables } from '../dist/index.js';
import { run } from './support/command.js';
import { openTables, QUERIES, TOTALS } from './support/duckdb.js';
import { digests, filesIn, fixture, readJson, ROOT, SAMPLE, scratch } from './support/files.js';
import { exported, makeHome } from './support/home.js';
import { call, native, step, turn } from './support/journal.js';

const NAMES = ['approvals', 'commits', 'file_changes', 'inferences', 'messages', 'sessions', 'tool_calls'];

async function tablesOf(source) {
  const output = scratch();
  await writeTables({ from: [source], output });
  return { output, query: await openTables(output) };
}

test('the rows are what the scripted model did', async () => {
  const { query } = await tablesOf(SAMPLE);
  const { totals, requests, actions } = readJson(join(SAMPLE, 'truth.json'));
  expect(await query(TOTALS)).toMatchObject([
    { outputTokens: totals.output, cacheReadTokens: totals.inputCacheRead, requests: requests.length },
  ]);
  const column = async (sql) => (await query(sql)).flatMap(Object.values);
  expect(await column('SELECT text FROM messages WHERE is_prompt AND NOT is_copy ORDER BY ts')).toEqual(
    actions.flatMap(({ kind, text }) => (kind === 'prompt' ? text : [])),
  );
  expect(await column('SELECT call_id FROM tool_calls WHERE NOT is_copy ORDER BY 1')).toEqual(
    requests.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id }) => id)),
  );
  expect(await column("SELECT exit_code FROM tool_calls WHERE outcome = 'failed' AND NOT is_copy")).toEqual([1]);
  expect(await column("SELECT output FROM tool_calls WHERE output LIKE '%plum-torte%'")).toEqual([]);
  expect(await column('SELECT path FROM file_changes WHERE NOT is_copy ORDER BY ts')).toEqual(
    ['src/cart.js', 'src/tax.js', 'CHANGELOG.md'].map((path) => `/home/dev/shop/${path}`),
  );
  expect(await column('SELECT action, subject FROM commits WHERE NOT is_copy')).toEqual([
    'amend',
    'Fix the cart total',
  ]);
});

test('an unanswered call has an unknown outcome, and an approval its decision', async () => {
  const denied = native('permission.record_approval_result', { toolCallId: 'c', result: { decision: 'rejected' } });
  const { query } = await tablesOf(makeHome({ one: step('a', [denied, call('a', 'c', 'Bash', {})]) }));
  expect(await query('SELECT outcome, output, decision FROM tool_calls JOIN approvals USING (call_id)')).toEqual([
    { outcome: 'unknown', output: null, decision: 'denied' },
  ]);
});

test('every column is typed and documented', async () => {
  const { query } = await tablesOf(SAMPLE);
  const manual = readFileSync(join(ROOT, 'docs/tables.md'), 'utf8');
  for (const name of NAMES)
    for (const { column_name } of await query(`DESCRIBE ${name}`)) expect(manual).toContain(`\`${column_name}\``);
  const types = Object.fromEntries(
    (await query('DESCRIBE inferences')).map((row) => [row.column_name, row.column_type]),
  );
  expect(types).toMatchObject({
    ts: expect.stringContaining('TIMESTAMP'),
    input_tokens: 'BIGINT',
    is_copy: 'BOOLEAN',
    model: 'VARCHAR',
  });
});

test('a home and its bundle give the same files', async () => {
  const { bundle } = await exported(SAMPLE);
  expect(digests((await tablesOf(bundle)).output)).toEqual(digests((await tablesOf(SAMPLE)).output));
});

test("two machines' folders merge by copying, and the documented queries run on them", async () => {
  const machines = { desk: SAMPLE, '李 laptop/2': fixture('captures/2.1.0') };
  const merged = scratch();
  for (const [installation, home] of Object.entries(machines)) {
    const output = scratch();
    expect(run(['tables', '--from', (await exported(home, { installation })).bundle, '-o', output]).status).toBe(0);
    cpSync(output, merged, { recursive: true });
  }
  expect(filesIn(merged).filter((path) => path.includes('desk'))).toEqual(
    NAMES.map((name) => `${name}/installation=desk/part-0.parquet`),
  );
  const query = await openTables(merged);
  for (const [installation, home] of Object.entries(machines)) {
    const [totals] = await query(`${TOTALS} AND installation = '${installation}'`);
    expect((await usageReport({ from: [home] })).totals).toMatchObject(totals);
  }
  for (const sql of QUERIES) expect((await query(sql)).length, sql).toBeGreaterThan(0);
});

test("--installation cannot rename a bundle's own", async () => {
  const { bundle } = await exported(SAMPLE, { installation: 'desk' });
  await expect(writeTables({ from: [bundle], output: scratch(), installation: 'other' })).rejects.toThrow('"desk"');
});

test('a table of several row groups reads back whole', async () => {
  const { query, output } = await tablesOf(
    makeHome({ one: Array.from({ length: 40 }, (_, number) => turn(number, 'Q', 'x'.repeat(500_000))) }),
  );
  expect(await query('SELECT sum(length(text)) AS size FROM messages')).toEqual([{ size: 40 * 500_001 }]);
  expect(
    (await query(`SELECT num_row_groups AS n FROM parquet_file_metadata('${output}/messages/*/*')`))[0].n,
  ).toBeGreaterThan(1);
});
