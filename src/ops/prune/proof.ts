// Whether the archive, as it is on the disk, gives a session back.
import { join } from 'node:path';
import { flushBundle } from '../../archive/folder.js';
import { pathsOf, streamsOf, type BundleOptions, type StoredContainer } from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import { sum, total } from '../../base/collections.js';
import { causeOf, isFileFault, plural, type Diagnostic } from '../../base/diagnostics.js';
import { InputFile } from '../../base/input-file.js';
import { makeWorkDir } from '../../base/output-file.js';
import { remove } from '../../base/system.js';
import { sideFilesOf } from '../../catalog/inventory.js';
import { backupPath, containerAt, journalPath, type Container } from '../../kimi/home/container.js';
import { planRestore } from '../restore/plan.js';
import compareContainer from '../verify/compare.js';

/** Why it does not, or else what a redacted archive cannot give back of it. */
export type Proof = { reason: string } | { losses: string[] };

export async function proveArchived(
  container: Container,
  stored: StoredContainer,
  root: string,
  options: BundleOptions,
): Promise<Proof> {
  const results = compareContainer({ root, options, stored, container });
  const difference = results.find(({ status }) => status === 'differs')?.difference;
  if (difference)
    return {
      reason: `it differs from the archive: ${difference.file}${difference.line === null ? '' : `:${difference.line}`}: ${difference.message}`,
    };
  const behind = results.find(({ status }) => status === 'behind');
  if (behind) return { reason: `the archive lacks the latest of ${behind.path}; run kimi-asr export` };
  // Kimi's backup of a journal is never anything but a superseded version.
  const backups = container.backups.map(backupPath);
  const earlier = results.find(({ superseded, path }) => superseded && !backups.includes(path));
  if (earlier)
    return { reason: `the archive has ${earlier.path} only as an earlier version, and would restore another` };
  const unfollowed: Diagnostic[] = [];
  sideFilesOf(container, options.verbatim, unfollowed);
  containerAt(container.dir, unfollowed);
  if (unfollowed[0]) return { reason: `the archive cannot hold ${unfollowed[0].file}, which ${unfollowed[0].message}` };
  const home = makeWorkDir('kimi-asr-prune-');
  try {
    planRestore({ ...options, store: new Store(root), container: stored, home, folder: 'session', staging: home });
    await flushBundle(root, pathsOf(stored));
  } catch (error) {
    if (!isFileFault(error)) throw error;
    return { reason: `the archive does not restore it: ${causeOf(error)}` };
  } finally {
    remove(home, { recursive: true, force: true });
  }
  return { losses: options.verbatim ? [] : lossesOf(container, stored) };
}

function lossesOf({ dir, lanes }: Container, stored: StoredContainer): string[] {
  const parts = [...streamsOf(stored), ...stored.files.flatMap(({ redacted }) => redacted ?? [])];
  const tailOf = ({ agentId }: Container['lanes'][number]): number => {
    using file = new InputFile(join(dir, journalPath(agentId)));
    return file.size - file.committedSize();
  };
  const counts = {
    'provider signature': sum(parts, ({ signatures }) => signatures),
    'unfinished line': lanes.filter((lane) => tailOf(lane) > 0).length,
  };
  const places = sum(parts, ({ secrets }) => total(secrets));
  return [
    ...(places > 0 ? [`secrets in ${plural(places, 'place')}`] : []),
    ...Object.entries(counts).flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : [])),
  ];
}
