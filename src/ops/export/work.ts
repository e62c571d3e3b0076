// Runs the containers' jobs, and takes their results into the manifest.
import { forgottenKey, streamsOf, type StoredContainer, type StoredStream } from '../../archive/manifest.js';
import { BundleWriter } from '../../archive/writer.js';
import { evictFromCaches } from '../../base/cache.js';
import { sum } from '../../base/collections.js';
import { runAll } from '../../base/pool.js';
import { STREAM_BUILD } from '../../base/version.js';
import type { ExportOptions } from './options.js';
import { isPackedAsAsked } from './recode.js';
import type { RunFacts } from './report.js';
import type { default as updateContainer, UpdateTask } from './update.js';

/** A long run commits this often, so that one which is cut short has not worked in vain. */
const COMMIT_MS = 10_000;

/** Returns the containers that now hold all that their source has. */
export async function work(
  writer: BundleWriter,
  tasks: UpdateTask[],
  { jobs, signal, onProgress }: ExportOptions,
  run: RunFacts,
  onCommit: () => void,
): Promise<StoredContainer[]> {
  const bytes = ({ container, earlier }: UpdateTask): number =>
    sum(container?.lanes ?? earlier?.streams ?? [], ({ size }) => size);
  const newBytes = (task: UpdateTask): number =>
    task.container && task.earlier?.build === STREAM_BUILD
      ? Math.abs(bytes(task) - sum(task.earlier.streams, ({ journal }) => journal.size))
      : bytes(task);
  const progress = { bytesDone: 0, bytesTotal: sum(tasks, bytes) };
  const current: StoredContainer[] = [];
  const withNewSecrets: string[] = [];
  const forgotten = new Set(writer.manifest.forgotten);
  let nextCommit = performance.now() + COMMIT_MS;
  if (tasks.length > 0) {
    writer.begin();
    onProgress?.({ ...progress });
  }

  await runAll<typeof updateContainer>(
    import.meta.resolve('./update.js'),
    tasks,
    // A lone session mostly goes on from a checkpoint, which is not worth a worker.
    { jobs, signal, bytes: tasks.length === 1 ? newBytes : bytes },
    (update, task) => {
      const stored = update.stored ?? task.earlier;
      for (const entry of update.diagnostics) run.diagnostics.push(entry);
      if (update.stored) {
        const { id, markers = [] } = update.stored;
        // Only now, or an older manifest could bring back an entry whose files are gone.
        if (forgotten.size > 0 && forgotten.delete(forgottenKey(id))) {
          update.stored.recalled = true;
          writer.manifest.forgotten = [...forgotten];
        }
        if (markers.some((marker) => !task.earlier?.markers?.includes(marker))) withNewSecrets.push(id);
        writer.manifest.containers.set(id, update.stored);
      }
      // A damaged stream stays packed or plain as it was.
      const isAsAsked = (stream: StoredStream): boolean => isPackedAsAsked(stream, task.options.compress);
      if (update.stored && !task.container) run.refreshed += streamsOf(update.stored).filter(isAsAsked).length;
      run.resumed += update.resumed ?? 0;
      if (stored && update.current) current.push(stored);
      if (stored && update.current && !update.stored) run.unchanged += stored.streams.length;

      progress.bytesDone += bytes(task);
      onProgress?.({ ...progress });
      if (performance.now() < nextCommit) return;
      const began = performance.now();
      writer.commit();
      onCommit();
      // Committing a huge manifest must not become most of the run.
      nextCommit = performance.now() + Math.max(COMMIT_MS, 10 * (performance.now() - began));
    },
  );
  // A title or prompt may have been cached before it was known to hold a secret.
  evictFromCaches(withNewSecrets);
  return current;
}
