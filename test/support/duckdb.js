import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { ROOT } from './files.js';

const manual = readFileSync(join(ROOT, 'docs/tables.md'), 'utf8');

/** The SQL of docs/tables.md. The first block makes DuckDB's views; the others are the queries. */
export const [VIEWS, ...QUERIES] = Array.from(manual.matchAll(/```sql\n([^`]*)```/g), ([, sql]) => sql);

/** A function that runs SQL on the tables in `dir`, and gives whole numbers as numbers. */
export async function openTables(dir) {
  const database = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
  const connection = await database.connect();
  await connection.run(VIEWS.replaceAll("'tables/", `'${dir}/`));
  const plain = ([name, value]) => [name, typeof value === 'bigint' ? Number(value) : value];
  return async (sql) =>
    (await connection.runAndReadAll(sql))
      .getRowObjectsJS()
      .map((row) => Object.fromEntries(Object.entries(row).map(plain)));
}

/** What `usage` calls its totals. */
export const TOTALS = `SELECT sum(input_tokens) AS inputTokens, sum(cache_read_tokens) AS cacheReadTokens,
  sum(cache_write_tokens) AS cacheWriteTokens, sum(output_tokens) AS outputTokens, count(*) AS requests,
  count_if(NOT has_usage) AS requestsWithoutUsage FROM inferences WHERE NOT is_copy`;
