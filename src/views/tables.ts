import { dirname } from 'node:path';
import type { AsrRecord } from '../asr/model.js';
import { groupBy } from '../base/collections.js';
import { causeOf, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { clearLeftovers, makeDir } from '../base/output-file.js';
import { inside, percentEncode, realPath } from '../base/paths.js';
import { kimiRedactor } from '../kimi/redaction/redactor.js';
import type { Redactor } from '../redact/redactor.js';
import { readLanes } from './lanes.js';
import { listing } from './list.js';
import { ParquetFile } from './parquet.js';
import { cwdOf } from './projects.js';
import { damageOf, sessionOf } from './session.js';
import { withShelf, type SessionSource, type Shelf, type ViewOptions } from './shelf.js';
import { Summariser } from './summary.js';
import { LaneRows, sessionRow, TABLES, type Put, type TableName } from './table-rows.js';

export interface TablesOptions extends ViewOptions {
  output: string;
  /** For sessions that come from a home, or from a bundle that has none of its own. `default` by default. */
  installation?: string;
}

export interface TablesReport {
  files: { table: TableName; installation: string; path: string; rows: number }[];
  diagnostics: Diagnostic[];
}

/** Writes `<table>/installation=<name>/part-0.parquet`, replacing those installations' earlier files and no others. */
export async function writeTables(options: TablesOptions): Promise<TablesReport> {
  if (options.installation === '') throw new UsageError('--installation must not be empty');
  return withShelf(options, (shelf) => writeAll(shelf, options));
}

function writeAll(shelf: Shelf, options: TablesOptions): TablesReport {
  const redactor = kimiRedactor(options.redact);
  const root = realPath(options.output);
  shelf.sources.refuseOutput(root);
  const sessions = shelf.select();
  if (sessions.length === 0) throw new UsageError('no session matches the selection', shelf.diagnostics);

  const report: TablesReport = { files: [], diagnostics: shelf.diagnostics };
  const installationOf = ({ stored }: SessionSource): string =>
    stored?.options.installation ?? options.installation ?? options.homeInstallation ?? 'default';
  const other = sessions.map(installationOf).find((name) => name !== (options.installation ?? name));
  if (other !== undefined)
    throw new UsageError(`the bundle was exported with --installation ${JSON.stringify(other)}; leave the flag out`);
  try {
    for (const [installation, group] of groupBy(sessions, installationOf))
      writePartition(root, installation, group, redactor, report);
  } catch (error) {
    throw new UsageError(`cannot write to ${root}: ${causeOf(error)}`, shelf.diagnostics);
  }
  return report;
}

function writePartition(
  root: string,
  installation: string,
  sessions: SessionSource[],
  redactor: Redactor,
  report: TablesReport,
): void {
  // Hive's escaping, which DuckDB and Spark undo.
  const partition = `installation=${installation.replace(/[^\p{L}\p{N}._-]+/gu, percentEncode)}`;
  const open = new Map<TableName, { path: string; file: ParquetFile }>();
  const put: Put = (table, row) => open.get(table)?.file.add(row);
  try {
    for (const table of Object.keys(TABLES) as TableName[]) {
      const path = inside(root, `${table}/${partition}/part-0.parquet`);
      makeDir(dirname(path));
      clearLeftovers(dirname(path));
      open.set(table, { path, file: new ParquetFile(dirname(path), TABLES[table]) });
    }
    for (const source of sessions) {
      // The partition tells two sessions of one ID apart.
      const id = (source.live ?? source.stored.container).id;
      report.diagnostics.push(...addSession({ ...source, id }, redactor, put));
    }
    // No table is replaced until all are written.
    for (const { file } of open.values()) file.end();
    for (const [table, { path, file }] of open) {
      file.moveTo(path);
      report.files.push({ table, installation, path, rows: file.rows });
    }
  } finally {
    for (const { file } of open.values()) file[Symbol.dispose]();
  }
}

function addSession(source: SessionSource, redactor: Redactor, put: Put): Diagnostic[] {
  const { sinks, diagnostics } = readLanes(source, { redactor, once: true }, (agentId) => {
    const [rows, summariser] = [new LaneRows(source.id, agentId, put), new Summariser(agentId)];
    return {
      summary: summariser.summary,
      add(record: AsrRecord): void {
        rows.add(record);
        summariser.add(record);
      },
    };
  });
  const session = sessionOf(
    source,
    Array.from(sinks.values(), ({ summary }) => summary),
  );
  put('sessions', sessionRow(listing(session, cwdOf(session))));
  return [...diagnostics, ...damageOf(source, session)];
}
