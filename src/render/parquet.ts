// The tables as Parquet files.
import { dirname } from 'node:path';
import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import { causeOf, isFileFault, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { MiB } from '../base/limits.js';
import { clearLeftovers, makeDir, OutputFile } from '../base/output-file.js';
import { inside, percentEncode, realPath } from '../base/paths.js';
import { PRODUCER, VERSION } from '../base/version.js';
import type { Cell, Columns, ColumnType, TableName } from '../query/tables/columns.js';
import type { Partition } from '../query/tables/partitions.js';

const GROUP_BYTES = 8 * MiB;

const ELEMENTS: Record<ColumnType, Omit<SchemaElement, 'name'>> = {
  STRING: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  BOOLEAN: { type: 'BOOLEAN' },
  INT64: { type: 'INT64' },
  DOUBLE: { type: 'DOUBLE' },
  TIMESTAMP: { type: 'INT64', converted_type: 'TIMESTAMP_MILLIS' },
};

/** Writes one table, a row group at a time. */
class ParquetFile {
  rows = 0;
  readonly output: OutputFile;
  readonly #bytes = new ByteWriter();
  readonly #writer: ParquetWriter;
  readonly #columns: { name: string; type: ColumnType; data: unknown[] }[];
  #held = 0;

  constructor(dir: string, columns: Columns<never>) {
    this.output = new OutputFile(dir);
    this.#columns = Object.entries(columns).map(([name, [type]]) => ({ name, type, data: [] }));
    const fields = this.#columns.map(({ name, type }): SchemaElement => ({
      name,
      repetition_type: 'OPTIONAL',
      ...ELEMENTS[type],
    }));
    const schema = [{ name: 'root', num_children: fields.length }, ...fields];
    this.#writer = new ParquetWriter({ writer: this.#bytes, schema, createdBy: `${PRODUCER} version ${VERSION}` });
  }

  add(row: readonly Cell[]): void {
    for (const [index, { type, data }] of this.#columns.entries()) {
      const cell = row[index] ?? null;
      data.push(
        cell === null ? null : type === 'INT64' ? BigInt(cell) : type === 'TIMESTAMP' ? new Date(cell as string) : cell,
      );
      this.#held += 24 + (typeof cell === 'string' ? cell.length : 0);
    }
    this.rows++;
    if (this.#held >= GROUP_BYTES) this.#writeGroup();
  }

  end(): void {
    if (this.#held > 0) this.#writeGroup();
    void this.#writer.finish();
    this.#drain();
    this.output.end();
  }

  #writeGroup(): void {
    // The writer returns a promise only for a sink that is asynchronous, and ours is not.
    void this.#writer.write({
      columnData: this.#columns.map(({ name, data }) => ({ name, data })),
      rowGroupSize: Number.MAX_SAFE_INTEGER,
    });
    for (const column of this.#columns) column.data = [];
    this.#held = 0;
    this.#drain();
  }

  /** The writer's offset runs on while its buffer starts again. */
  #drain(): void {
    this.output.write(new Uint8Array(this.#bytes.buffer, 0, this.#bytes.index));
    this.#bytes.index = 0;
  }
}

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
      file.output.moveTo(path);
      return { table, installation, path, rows: file.rows };
    });
  } finally {
    for (const { file } of open.values()) file.output[Symbol.dispose]();
  }
}
