// Which lanes have to be read, and in what order.
import { sum } from '../../base/collections.js';
import { MiB } from '../../base/limits.js';
import { checkAborted, runAll, WORTH_A_THREAD, type RunOptions } from '../../base/pool.js';
import type { SessionSource } from '../../catalog/reader.js';
import { filesOf, isSavedOutput, mayHoldTitle } from '../../catalog/session-files.js';
import type { Known } from '../../redact/known.js';
import { byteFilter } from './byte-filter.js';
import { nameOf } from './file-uses.js';
import type { Query, Term } from './pattern.js';
import type { SearchResult, SearchTask } from './search-job.js';
import type searchLanes from './search-job.js';

export async function tasksFor(
  sources: SessionSource[],
  query: Query,
  known: Known,
  { signal }: RunOptions,
): Promise<SearchTask[]> {
  const { file, mayBeSecret } = query;
  const ofFile: Term[] =
    file === undefined ? [] : [{ text: nameOf(file), regex: false, ignoreCase: true, readings: [] }];
  const terms = query.terms.length > 0 ? query.terms : ofFile;
  const termsIn = byteFilter([...new Set([...terms, ...ofFile])]);
  const holdsAny = (path: string): boolean => [...termsIn(path)].some((term) => terms.includes(term));

  const tasks: SearchTask[] = [];
  for (const source of sources) {
    await checkAborted(signal);
    const lanes = source.lanes.map((lane) => ({ ...lane, held: termsIn(lane.path) }));
    const lacksTerms = lanes.some(({ held }) => !terms.every((term) => held.has(term)));
    const saved = new Set(
      lacksTerms && terms !== ofFile
        ? filesOf(source)
            .filter((file) => isSavedOutput(file) || mayHoldTitle(file))
            .flatMap((each) => [...termsIn(each.file)])
        : [],
    );
    const likely = lanes.filter(({ held }) => terms.every((term) => held.has(term) || saved.has(term)));
    // The file may have been touched in a lane that does not hold the text.
    const needed = lanes.filter(
      (lane) => likely.includes(lane) || (likely.length > 0 && ofFile.some((term) => lane.held.has(term))),
    );
    const isElsewhere = (): boolean =>
      lanes.some(({ held }) => terms.some((term) => held.has(term))) ||
      filesOf(source).some(({ file: path }) => !lanes.some((lane) => lane.path === path) && holdsAny(path));
    if (needed.length === 0 && !(mayBeSecret && isElsewhere())) continue;
    const agentIds = needed.map(({ agentId }) => agentId).sort();
    tasks.push({ source, agentIds, query, known, bytes: sum(needed, ({ size }) => size) });
  }
  return tasks;
}

const JOB = import.meta.resolve('./search-job.js');

export type Results = Map<SessionSource, SearchResult>;

export const runTasks = (tasks: SearchTask[], { jobs, signal }: RunOptions, into: Results): Promise<void> =>
  runAll<typeof searchLanes>(JOB, tasks, { jobs, signal, bytes: ({ bytes }) => bytes }, (result, { source }) =>
    into.set(source, result),
  );

/** Less than this is read in a moment, so it is always read whole. */
export const isMuch = (tasks: SearchTask[]): boolean => sum(tasks, ({ bytes }) => bytes) > 32 * MiB;

/**
 * Runs the tasks in their order, until the results so far are enough, and returns how many it took. It reads ahead in
 * growing waves, but keeps no more than it took, so that the answer does not depend on the size of the files.
 */
export async function runUntil(
  tasks: SearchTask[],
  options: RunOptions,
  into: Results,
  isEnough: (latest: SearchResult, next: SearchTask) => boolean,
): Promise<number> {
  const ahead: Results = new Map();
  let taken = 0;
  for (const [index, { source, bytes }] of tasks.entries()) {
    if (!ahead.has(source)) {
      // A small wave would run on this thread anyway, so reading ahead would gain nothing.
      let left = taken < WORTH_A_THREAD ? 0 : taken;
      await runTasks(
        tasks.slice(index).filter((task, at) => (left -= task.bytes) >= 0 || at === 0),
        options,
        ahead,
      );
    }
    taken += bytes;
    const [result, next] = [ahead.get(source) as SearchResult, tasks[index + 1]];
    into.set(source, result);
    if (next && isEnough(result, next)) return index + 1;
  }
  return tasks.length;
}
