// The background process of `export --hook --detach`. It works off the queue, and then it ends.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Lock } from '../../archive/lock.js';
import { UsageError } from '../../base/diagnostics.js';
import { readWhole } from '../../base/input-file.js';
import { remove } from '../../base/system.js';
import { isInTurn, mainJournalOf } from '../../kimi/home/running.js';
import { readExportRecord } from '../status/record.js';
import { exportAndRecord, type RecordedOptions } from '../status/recorded-export.js';
import { forHook } from './after-event.js';
import { notesIn } from './queue.js';

/** A crashed Kimi fires no hook, so now and then every session is looked at. */
const CATCH_UP_MS = 3_600_000;
const QUIET_MS = 1000;
const LONGEST_WAIT_MS = 5000;
const LOCK_WAIT_SECONDS = 600;

/** A failure is recorded for `status`, since nobody sees this process's output. */
export async function workOffQueue(queue: string, options: RecordedOptions): Promise<void> {
  // A note may arrive between the last look and the end of the lock, and its process may have found the lock taken.
  while (notesIn(queue).length > 0) {
    using lock = await Lock.tryToTake(queue);
    if (!lock) return;
    const first = takeNotes(queue);
    await untilTurnsEnd(first);
    const ids = [...new Set([...first, ...takeNotes(queue)])];
    const before = sizesOf(ids);
    await exportSessions(ids, options);
    // Lines that came during the export, as when another hook held up the end of the turn, have no note of their own.
    if (sizesOf(ids) !== before && notesIn(queue).length === 0) await exportSessions(ids, options);
  }
}

const takeNotes = (queue: string): string[] =>
  notesIn(queue).map((name) => {
    const id = readWhole(join(queue, name)).toString();
    remove(join(queue, name));
    return id;
  });

const sizesOf = (ids: readonly string[]): string => ids.map((id) => mainJournalOf(id)?.size).join();

/** Kimi writes a turn's closing lines after its hook has returned. The first engine has no line that says they are done. */
async function untilTurnsEnd(ids: readonly string[]): Promise<void> {
  for (let [waited, sizes] = [0, sizesOf(ids)]; waited < LONGEST_WAIT_MS; waited += QUIET_MS) {
    await sleep(QUIET_MS);
    const now = sizesOf(ids);
    if (now === sizes && !ids.some(isInTurn)) return;
    sizes = now;
  }
}

async function exportSessions(ids: readonly string[], options: RecordedOptions): Promise<void> {
  const { caughtUpAt = 0, failure } = readExportRecord(options.output) ?? {};
  const isDue = failure !== undefined || Math.abs(Date.now() - caughtUpAt) > CATCH_UP_MS;
  // A session may be closed before it has a journal, or be deleted at once.
  const sessions = isDue ? [] : ids.filter((id) => mainJournalOf(id));
  if (!isDue && sessions.length === 0) return;
  try {
    await exportAndRecord({ wait: LOCK_WAIT_SECONDS, ...forHook(options), sessions, isRecorded: true });
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
  }
}
