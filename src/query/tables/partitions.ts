// The rows of the selected sessions, by installation.
import { groupBy } from '../../base/collections.js';
import { UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { realPath } from '../../base/paths.js';
import { checkAborted } from '../../base/pool.js';
import { withCatalog, type Catalog, type ViewOptions } from '../../catalog/catalog.js';
import { assess } from '../../catalog/damage.js';
import { readSession, skimSession } from '../../catalog/read-session.js';
import type { SessionSource } from '../../catalog/reader.js';
import type { Known } from '../../redact/known.js';
import { listing } from '../../session/listing.js';
import { verdictFinder } from '../../session/summary.js';
import { TABLES, type Put } from './columns.js';
import { LaneRows, sessionRow } from './rows.js';

export interface TablesOptions extends ViewOptions {
  output: string;
  /** Names the partition of sessions from a home, or from a bundle without a name. The default is `default`. */
  installation?: string;
}

export interface Partition {
  installation: string;
  /** The columns of each table. */
  tables: typeof TABLES;
  /** Gives every row to `put`. */
  read(put: Put): Promise<void>;
}

/** `use` may run more than once. The list of diagnostics that it is given grows as partitions are read. */
export async function withPartitions<T>(
  options: TablesOptions,
  use: (partitions: Partition[], diagnostics: Diagnostic[]) => Promise<T>,
): Promise<T> {
  if (options.installation === '') throw new UsageError('--installation must not be empty');
  return withCatalog(options, (catalog) => use(partitionsOf(catalog, options), catalog.diagnostics));
}

function partitionsOf(catalog: Catalog, options: TablesOptions): Partition[] {
  catalog.sources.refuseOutput(realPath(options.output), 'folder');
  const sessions = catalog.select();
  if (sessions.length === 0) throw new UsageError('no session matches the selection', catalog.diagnostics);
  const installationOf = ({ installation }: SessionSource): string =>
    installation ?? options.installation ?? options.homeInstallation ?? 'default';
  const other = sessions.map(installationOf).find((name) => name !== (options.installation ?? name));
  if (other !== undefined)
    throw new UsageError(`the archive was exported with --installation ${JSON.stringify(other)}; leave the flag out`);

  return Array.from(groupBy(sessions, installationOf), ([installation, group]) => ({
    installation,
    tables: TABLES,
    async read(put) {
      const sharing = groupBy(group, ({ nativeId }) => nativeId);
      for (const source of group) {
        await checkAborted(options.signal);
        // The partition tells sessions of one ID apart, unless they are both in it.
        const id = sharing.get(source.nativeId)?.length === 1 ? source.nativeId : source.id;
        catalog.diagnostics.push(...addSession({ ...source, id }, await catalog.known(), put));
      }
    },
  }));
}

function addSession(source: SessionSource, known: Known, put: Put): Diagnostic[] {
  // A row cannot be changed once it is written, so a quick first reading finds out what became of each turn.
  const { summary: ahead } = assess(source, skimSession(source, known));
  let reading: LaneRows | undefined;
  const open = (agentId: string): LaneRows => {
    reading?.end();
    return (reading = new LaneRows(source.id, agentId, verdictFinder(ahead, agentId), put));
  };
  const { summary, diagnostics } = readSession(source, known, open, { once: true });
  reading?.end();
  put('sessions', sessionRow(listing(summary)));
  return diagnostics;
}
