import { availableParallelism } from 'node:os';
import { sum } from './collections.js';
import { MiB } from './limits.js';

/** The default export of a module. It returns failures as data: an error that leaves a thread loses its fields. */
type Job = (task: never) => unknown;
type TaskOf<J extends Job> = Parameters<J>[0];

export interface PoolOptions<Task> {
  /** Worker threads. By default one per core up to 8, and none for little input. */
  jobs?: number;
  bytes: (task: Task) => number;
}

const WORTH_A_THREAD = 8 * MiB;
const BATCH_BYTES = 4 * MiB;
/** What a task costs apart from its bytes. */
const TASK_BYTES = 32_000;

/** Runs the job of that module, which is loaded only where it runs, on each task. Results arrive in any order. */
export async function runAll<J extends Job>(
  module: string,
  tasks: readonly TaskOf<J>[],
  options: PoolOptions<TaskOf<J>>,
  onResult: (result: ReturnType<J>, task: TaskOf<J>) => void,
): Promise<void> {
  if (tasks.length === 0) return;
  const weighed = tasks.map((task) => ({ task, bytes: options.bytes(task) + TASK_BYTES }));
  if ((options.jobs ?? 1) === 1 && sum(weighed, ({ bytes }) => bytes) < WORTH_A_THREAD) {
    const job = await load(module);
    for (const task of tasks) onResult(job(task) as ReturnType<J>, task);
    return;
  }

  const batches = inBatches(weighed);
  const threads = Math.min(options.jobs ?? Math.min(availableParallelism(), 8), batches.length);
  const { Piscina } = await import('piscina');
  const pool = new Piscina<Batch, ReturnType<J>[]>({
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
      const results = await pool.run({ module, tasks: batch });
      for (const [index, result] of results.entries()) onResult(result, batch[index] as TaskOf<J>);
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
  tasks: never[];
}

const load = async (module: string): Promise<Job> => ((await import(module)) as { default: Job }).default;

/** The workers' entry point. */
export async function runBatch({ module, tasks }: Batch): Promise<unknown[]> {
  const job = await load(module);
  return tasks.map((task) => job(task));
}
