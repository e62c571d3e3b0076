import { availableParallelism } from 'node:os';
import { sum } from './collections.js';
import { MiB } from './limits.js';

/** A function that a worker thread can find again. It returns failures as data: thrown errors lose their fields. */
export interface Job<Task, Result> {
  /** The `import.meta.url` of the module that exports `run` under its own name. */
  module: string;
  run: (task: Task) => Result;
}

export interface PoolOptions<Task> {
  /** Worker threads. By default one per core up to 8, and none for little input. */
  jobs?: number;
  bytes: (task: Task) => number;
}

const WORTH_A_THREAD = 8 * MiB;
const BATCH_BYTES = 4 * MiB;
/** What a task costs apart from its bytes. */
const TASK_BYTES = 32_000;

/** Runs the job on each task. Results arrive in any order. */
export async function runAll<Task, Result>(
  job: Job<Task, Result>,
  tasks: readonly Task[],
  options: PoolOptions<Task>,
  onResult: (result: Result, task: Task) => void,
): Promise<void> {
  const weighed = tasks.map((task) => ({ task, bytes: options.bytes(task) + TASK_BYTES }));
  if (tasks.length === 0 || ((options.jobs ?? 1) === 1 && sum(weighed, ({ bytes }) => bytes) < WORTH_A_THREAD)) {
    for (const task of tasks) onResult(job.run(task), task);
    return;
  }

  const batches = inBatches(weighed);
  const threads = Math.min(options.jobs ?? Math.min(availableParallelism(), 8), batches.length);
  const { Piscina } = await import('piscina');
  const pool = new Piscina<Batch, Result[]>({
    filename: import.meta.url,
    name: runBatch.name,
    minThreads: threads,
    maxThreads: threads,
    execArgv: [],
    recordTiming: false,
    resourceLimits: { maxYoungGenerationSizeMb: 32 },
  });
  // Two batches in hand per thread keep it busy without queueing every task at once.
  const feed = async (): Promise<void> => {
    for (let batch = batches.shift(); batch; batch = batches.shift()) {
      const results = await pool.run({ module: job.module, name: job.run.name, tasks: batch });
      for (const [index, result] of results.entries()) onResult(result, batch[index] as Task);
    }
  };
  try {
    await Promise.all(Array.from({ length: threads * 2 }, feed));
  } finally {
    batches.length = 0;
    await pool.destroy();
  }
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

interface Batch {
  module: string;
  name: string;
  tasks: unknown[];
}

/** The workers' entry point. */
export async function runBatch({ module, name, tasks }: Batch): Promise<unknown[]> {
  const run = ((await import(module)) as Record<string, unknown>)[name] as (task: unknown) => unknown;
  return tasks.map((task) => run(task));
}
