// One Parquet file, written a row group at a time.
import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import { MiB } from '../../base/limits.js';
import { OutputFile } from '../../base/output-file.js';
import { PRODUCER, VERSION } from '../../base/version.js';
import type { Cell, ColumnType } from '../../query/tables/columns.js';

const GROUP_BYTES = 8 * MiB;

const ELEMENTS: Record<ColumnType, Omit<SchemaElement, 'name'>> = {
  STRING: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  BOOLEAN: { type: 'BOOLEAN' },
  INT64: { type: 'INT64' },
  DOUBLE: { type: 'DOUBLE' },
  TIMESTAMP: { type: 'INT64', converted_type: 'TIMESTAMP_MILLIS' },
};

export class ParquetFile implements Disposable {
  rows = 0;
  readonly #file: OutputFile;
  readonly #bytes = new ByteWriter();
  readonly #writer: ParquetWriter;
  readonly #columns: { name: string; type: ColumnType; data: unknown[] }[];
  #held = 0;

  constructor(dir: string, columns: Record<string, ColumnType>) {
    this.#file = new OutputFile(dir);
    this.#columns = Object.entries(columns).map(([name, type]) => ({ name, type, data: [] }));
    const fields = this.#columns.map(({ name, type }): SchemaElement => ({
      name,
      repetition_type: 'OPTIONAL',
      ...ELEMENTS[type],
    }));
    const schema = [{ name: 'root', num_children: fields.length }, ...fields];
    this.#writer = new ParquetWriter({ writer: this.#bytes, schema, createdBy: `${PRODUCER} version ${VERSION}` });
  }

  add(row: Record<string, Cell>): void {
    for (const { name, type, data } of this.#columns) {
      const cell = row[name] ?? null;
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
    this.#file.end();
  }

  /** The file appears whole or not at all. */
  moveTo(path: string): void {
    this.#file.moveTo(path);
  }

  [Symbol.dispose](): void {
    this.#file[Symbol.dispose]();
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
    this.#file.write(new Uint8Array(this.#bytes.buffer, 0, this.#bytes.index));
    this.#bytes.index = 0;
  }
}
