// A worker thread: it runs one job on each task of each batch that it is sent.
import { parentPort, workerData } from 'node:worker_threads';

const { default: job } = (await import(workerData as string)) as { default: (task: unknown) => unknown };
parentPort?.on('message', (tasks: unknown[]) => parentPort?.postMessage(tasks.map((task) => job(task))));
