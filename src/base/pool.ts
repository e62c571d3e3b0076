import { on } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { availableParallelism, devNull } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { sum } from './collections.js';
import { errorCode, UsageError } from './diagnostics.js';
import { MiB } from './limits.js';

/** The default export of a module. It returns failures as data: an error that leaves a thread loses its fields. */
type Job = (task: never) => unknown;
type TaskOf<J extends Job> = Parameters<J>[0];

/** What every long call of the library takes. */
export interface RunOptions {
  /** Worker threads. By default one per core up to 8, and none for little input. */
  jobs?: number;
  /** Stops the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface PoolOptions<Task> extends RunOptions {
  bytes: (task: Task) => number;
}

/** Call it before any work is done. */
export function checkRunOptions({ jobs, signal }: RunOptions): void {
  if (jobs !== undefined && !(Number.isInteger(jobs) && jobs > 0))
    throw new UsageError('--jobs must be a whole number from 1');
  signal?.throwIfAborted();
}

/** Between two pieces of work on the calling thread: lets timers and events run, one of which may abort. */
export async function checkAborted(signal: AbortSignal | undefined): Promise<void> {
  if (!signal) return;
  await setImmediate();
  signal.throwIfAborted();
}

export const WORTH_A_THREAD = 8 * MiB;
const BATCH_BYTES = 4 * MiB;
/** What a task costs apart from its bytes. */
const TASK_BYTES = 32_000;
/** Its event loop, the modules that it loads at once, and the files of a job. */
const FILES_PER_THREAD = 24;

/** Runs the job of that module, which is loaded only where it runs, on each task. Results arrive in any order. */
export async function runAll<J extends Job>(
  module: string,
  tasks: readonly TaskOf<J>[],
  options: PoolOptions<TaskOf<J>>,
  onResult: (result: ReturnType<J>, task: TaskOf<J>) => unknown,
): Promise<void> {
  checkRunOptions(options);
  if (tasks.length === 0) return;
  const { signal } = options;
  const weighed = tasks.map((task) => ({ task, bytes: options.bytes(task) + TASK_BYTES }));
  const batches = inBatches(weighed);
  // A lone task has no work for a second thread, however many were asked for.
  const isSerial = tasks.length === 1 || (options.jobs ?? 1) === 1;
  const isSmall = isSerial && sum(weighed, ({ bytes }) => bytes) < WORTH_A_THREAD;
  const threads = isSmall
    ? 0
    : affordable(Math.min(options.jobs ?? Math.min(availableParallelism(), 8), batches.length));
  if (threads === 0) {
    const { default: job } = (await import(module)) as { default: Job };
    for (const task of tasks) {
      await onResult(job(task) as ReturnType<J>, task);
      await checkAborted(signal);
    }
    return;
  }

  const workers = Array.from({ length: threads }, () => startWorker(module));
  try {
    await Promise.all(workers.map((worker) => feed<J>(worker, batches, onResult, signal)));
  } catch (error) {
    batches.length = 0;
    await Promise.all(workers.map((worker) => worker.terminate()));
    signal?.throwIfAborted();
    throw error;
  }
  // They have nothing left to do, and take a while to go.
  for (const worker of workers) void worker.terminate();
}

const startWorker = (module: string): Worker =>
  new Worker(new URL(import.meta.resolve('./worker.js')), {
    workerData: module,
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 32 },
  });

/** Two batches in hand keep a thread busy without queueing every task at once. */
async function feed<J extends Job>(
  worker: Worker,
  batches: TaskOf<J>[][],
  onResult: (result: ReturnType<J>, task: TaskOf<J>) => unknown,
  signal: AbortSignal | undefined,
): Promise<void> {
  const sent: TaskOf<J>[][] = [];
  const send = (): void => {
    const batch = batches.shift();
    if (!batch) return;
    sent.push(batch);
    worker.postMessage(batch);
  };
  const answers = on(worker, 'message', { signal }) as AsyncIterable<[ReturnType<J>[]]>;
  send();
  // Every thread gets a first batch before any gets a second.
  await Promise.resolve();
  send();
  for await (const [results] of answers) {
    const batch = sent.shift() ?? [];
    send();
    for (const [index, result] of results.entries()) await onResult(result, batch[index] as TaskOf<J>);
    if (sent.length === 0) return;
  }
}

/** How many of these threads the limit on open files has room for. Node has no call that tells the limit. */
function affordable(threads: number): number {
  const opened: number[] = [];
  try {
    while (opened.length < (threads + 1) * FILES_PER_THREAD) opened.push(openSync(devNull, 'r'));
  } catch (error) {
    if (errorCode(error) !== 'EMFILE' && errorCode(error) !== 'ENFILE') throw error;
  } finally {
    for (const fd of opened) closeSync(fd);
  }
  return Math.max(0, Math.floor(opened.length / FILES_PER_THREAD) - 1);
}

/** Largest first, so that no thread is left alone with a big task at the end. */
function inBatches<Task>(weighed: { task: Task; bytes: number }[]): Task[][] {
  const batches: Task[][] = [];
  const most = Math.min(BATCH_BYTES, sum(weighed, ({ bytes }) => bytes) / 16);
  let room = 0;
  for (const { task, bytes } of weighed.sort((a, b) => b.bytes - a.bytes)) {
    if (bytes > room) {
      batches.push([]);
      room = most;
    }
    batches.at(-1)?.push(task);
    room -= bytes;
  }
  return batches;
}
