import { Lock } from '../../archive/lock.js';
import { keyOf, type Manifest } from '../../archive/manifest.js';
import { isBundle } from '../../archive/parts.js';
import { Snapshot } from '../../archive/snapshot.js';
import { sortedBy, upsert } from '../../base/collections.js';
import {
  causeOf,
  diagnostic,
  fromError,
  isFileFault,
  plural,
  UsageError,
  type Diagnostic,
} from '../../base/diagnostics.js';
import { bytesBelow, realPath } from '../../base/paths.js';
import { checkAborted } from '../../base/pool.js';
import { Clock, parseBound, toMillis, toTimestamp } from '../../base/time.js';
import { Exclusion, type ExcludeOption } from '../../catalog/exclusion.js';
import { findKimiInputs } from '../../catalog/inputs.js';
import { textHider } from '../../catalog/safe-messages.js';
import { containerAt, describe, homeOf, lastWritten, type Container } from '../../kimi/home/container.js';
import { defaultHome, defaultHomes, desktopHome } from '../../kimi/home/home-files.js';
import type { RedactOptions } from '../../redact/known.js';
import { knownBeforehand } from '../../redact/remembered.js';
import { Replacer } from '../replacer.js';
import { awayMessage } from '../status/record.js';
import { Forks } from './forks.js';
import { proveArchived } from './proof.js';
import { deleteTakenOut, putBackMoved, stampOfFolder, takeOut } from './remove.js';

// Deletes old sessions from Kimi's home, each just after proving that the archive gives it back.

export interface PruneOptions extends ExcludeOption, RedactOptions {
  /** An age such as `90d`, or a date. Only sessions whose last activity is before it go. */
  olderThan: string;
  /** The archive. */
  bundle: string;
  /** Kimi's homes. The default one if empty. */
  sources?: readonly string[];
  installation?: string;
  /** Delete them. Without it, they are only listed. */
  yes?: boolean;
  /** Also delete a session of which the archive lacks what was redacted. */
  acceptRedacted?: boolean;
  /** Stops the call between two sessions. */
  signal?: AbortSignal;
}

export interface PruneReport {
  /** Whether the sessions have been deleted, and not only listed. */
  deleted: boolean;
  /** The cut-off: a session is old if its last activity is before this. Null if that is no date since 1970. */
  before: string | null;
  /** `losses` is what a redacted archive cannot give back, in words. */
  sessions: { id: string; bytes: number; lastActivity: string | null; losses: string[] }[];
  /** Sessions that are old enough, and stay. */
  kept: { id: string; reason: string }[];
  diagnostics: Diagnostic[];
}

const LOCK_WAIT_SECONDS = 120;

export async function pruneSessions(options: PruneOptions): Promise<PruneReport> {
  const { yes = false, signal } = options;
  if (/^\d+m$/.test(options.olderThan))
    throw new UsageError(
      `--older-than ${options.olderThan} could mean minutes or months; give days or weeks, as in 90d or 12w, or a date`,
    );
  const limit = parseBound('older-than', options.olderThan, new Clock());
  const root = realPath(options.bundle);
  if (!isBundle(root)) throw new UsageError(awayMessage(options.bundle));
  const named = options.sources?.length ? options.sources : [defaultHome()];
  const replacers = new Map<string, Replacer>();
  const replacerOf = (home: string): Replacer => upsert(replacers, home, () => new Replacer(home));
  for (const home of yes ? named.map(realPath) : []) putBackMoved(home, replacerOf(home));
  using sources = await findKimiInputs(named);
  sources.refuseOutput(root);
  const report: PruneReport = {
    deleted: yes,
    before: toTimestamp(toMillis(limit)) ?? null,
    sessions: [],
    kept: [],
    diagnostics: [...sources.diagnostics, ...(options.sources?.length ? [] : await desktopLeftAlone())],
  };
  const inHomes = sources.containers.filter(
    ({ dir, zip, lanes }) => lanes.length > 0 && sources.homes.includes(homeOf(zip ?? dir) ?? ''),
  );
  const forks = new Forks(sources.containers);
  const archive = new Archive(root);
  try {
    for (const container of forks.inOrder(inHomes.filter((each) => (lastActivityOf(each) ?? Infinity) < limit))) {
      await checkAborted(signal);
      // Nothing may change or forget the archive's copy between the proof and the deletion.
      using _lock = yes ? await Lock.take(root, LOCK_WAIT_SECONDS) : undefined;
      const reason = await pruneOne(container, { options, limit, archive, forks, report, replacerOf }).catch(
        (error: unknown) => {
          if (!isFileFault(error)) throw error;
          report.diagnostics.push(fromError('unwritable', container.dir, error));
          return causeOf(error);
        },
      );
      if (reason === undefined) forks.remove(container);
      else report.kept.push({ id: container.id, reason });
    }
  } finally {
    for (const home of yes ? sources.homes : []) {
      try {
        deleteTakenOut(home);
      } catch (error) {
        report.diagnostics.push(fromError('unwritable', home, error));
      }
    }
  }
  for (const { keptIn } of replacers.values())
    if (keptIn !== undefined)
      report.diagnostics.push(
        diagnostic(
          'replaced',
          keptIn,
          'keeps the earlier files of a session that changed while prune had moved it aside',
        ),
      );
  const hide = textHider(knownBeforehand(options));
  const kept = sortedBy(report.kept, ({ id }) => id).map(({ id, reason }) => ({ id, reason: hide(reason) }));
  return { ...report, sessions: sortedBy(report.sessions, ({ id }) => id), kept };
}

async function desktopLeftAlone(): Promise<Diagnostic[]> {
  if (!defaultHomes().includes(desktopHome())) return [];
  using sources = await findKimiInputs([desktopHome()]);
  const { length } = sources.containers;
  const message = `is the desktop app's home, and prune leaves its ${plural(length, 'session')} alone`;
  return length > 0 ? [diagnostic('left-alone', desktopHome(), message)] : [];
}

/** Kimi writes the state whenever it opens a session, and a long turn goes on after that. */
function lastActivityOf(container: Container): number | undefined {
  const times = [describe(container).updatedAt, lastWritten(container)].filter((time) => time !== undefined);
  return times.length > 0 ? Math.max(...times) : undefined;
}

/** The archive as it is now. Its manifest is read again only when an export has replaced it. */
class Archive {
  #bundle: Snapshot;

  constructor(readonly root: string) {
    this.#bundle = this.#open();
  }

  get manifest(): Manifest {
    if (this.#bundle.isReplaced) this.#bundle = this.#open();
    return this.#bundle.manifest;
  }

  #open(): Snapshot {
    const bundle = new Snapshot(this.root, { changing: new Set(), opened: [] }, true);
    const errors = bundle.checkComplete();
    if (errors.length > 0) throw new UsageError('nothing is deleted against an archive that is not in order', errors);
    return bundle;
  }
}

interface Pruning {
  options: PruneOptions;
  limit: number;
  archive: Archive;
  forks: Forks;
  report: PruneReport;
  replacerOf: (home: string) => Replacer;
}

const CHANGED_MEANWHILE = 'it changed meanwhile';

/** Returns why the session stays, if it does. */
async function pruneOne(
  listed: Container,
  { options, limit, archive, forks, report, replacerOf }: Pruning,
): Promise<string | undefined> {
  if (new Exclusion(options).covers(listed)) return 'exclude keeps its project out of the archive';
  if (listed.parts) return 'it is split over two folders; run kimi-asr doctor --fix first';
  const { id, dir, indexRows } = listed;
  const stamp = stampOfFolder(dir);
  // It may have gained a line or a lane since it was listed.
  const container = { ...(containerAt(dir, []) ?? listed), indexRows };
  const lastActivity = lastActivityOf(container);
  if ((lastActivity ?? Infinity) >= limit) return CHANGED_MEANWHILE;
  const { manifest } = archive;
  const stored = manifest.containers.get(keyOf({ id, installation: options.installation }));
  if (!stored) return 'it is not in the archive';
  const fork = forks.needing(listed);
  if (fork) return `its fork ${fork.id} still names files in it`;
  const proof = await proveArchived(container, stored, archive.root, manifest.options);
  if ('reason' in proof) return stampOfFolder(dir) === stamp ? proof.reason : CHANGED_MEANWHILE;
  const { losses } = proof;
  if (losses.length > 0 && !options.acceptRedacted)
    return `the redacted archive cannot give back ${losses.join(' and ')}; --accept-redacted deletes it all the same`;
  const bytes = bytesBelow(dir);
  if (options.yes && !takeOut(dir, stamp, replacerOf(homeOf(dir) ?? dir))) return CHANGED_MEANWHILE;
  report.sessions.push({ id, bytes, lastActivity: toTimestamp(lastActivity) ?? null, losses });
  return undefined;
}
