import { dirname } from 'node:path';
import { causeOf, isFileFault, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { clearLeftovers, makeDir } from '../../base/output-file.js';
import { inside, percentEncode, realPath } from '../../base/paths.js';
import type { TableName } from '../../query/tables/columns.js';
import type { Partition } from '../../query/tables/partitions.js';
import { ParquetFile } from './file.js';

export interface TablesReport {
  files: { table: TableName; installation: string; path: string; rows: number }[];
  diagnostics: Diagnostic[];
}

/** Writes `<table>/installation=<name>/part-0.parquet`, replacing those installations' earlier files and no others. */
export async function writeParquet(
  output: string,
  partitions: Partition[],
  diagnostics: Diagnostic[],
): Promise<TablesReport> {
  const root = realPath(output);
  const files: TablesReport['files'] = [];
  try {
    for (const partition of partitions) files.push(...(await writePartition(root, partition)));
  } catch (error) {
    if (!isFileFault(error)) throw error;
    throw new UsageError(`cannot write to ${root}: ${causeOf(error)}`, diagnostics);
  }
  return { files, diagnostics };
}

async function writePartition(root: string, partition: Partition): Promise<TablesReport['files']> {
  const { installation, tables } = partition;
  // Hive's escaping, which DuckDB and Spark undo.
  const folder = `installation=${installation.replace(/[^\p{L}\p{N}._-]+/gu, percentEncode)}`;
  const open = new Map<TableName, { path: string; file: ParquetFile }>();
  try {
    for (const table of Object.keys(tables) as TableName[]) {
      const path = inside(root, `${table}/${folder}/part-0.parquet`);
      makeDir(dirname(path));
      clearLeftovers(dirname(path));
      open.set(table, { path, file: new ParquetFile(dirname(path), tables[table]) });
    }
    await partition.read((table, row) => open.get(table)?.file.add(row));
    // No table is replaced until all are written.
    for (const { file } of open.values()) file.end();
    return Array.from(open, ([table, { path, file }]) => {
      file.moveTo(path);
      return { table, installation, path, rows: file.rows };
    });
  } finally {
    for (const { file } of open.values()) file[Symbol.dispose]();
  }
}
