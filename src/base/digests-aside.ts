// Hashes a long file on another thread, for a caller that has other work and no event loop to return to.
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import type { InputFile } from './input-file.js';

export interface DigestTask {
  path: string;
  /** The thread gives no answer for any other version of the file. */
  stamp: string;
  sizes: readonly number[];
  port: MessagePort;
  done: Int32Array;
}

/** A thread that fails to start says nothing, so the wait has an end. */
const PATIENCE_MS = 5000;

/** Starts on `file.digestsAt(sizes)`. The function that it returns waits for them. */
export function digestsAside(file: InputFile, sizes: readonly number[]): () => Map<number, string> {
  const { port1: answers, port2: port } = new MessageChannel();
  const done = new Int32Array(new SharedArrayBuffer(4));
  const workerData: DigestTask = { path: file.path, stamp: file.stamp, sizes, port, done };
  const url = new URL(import.meta.resolve('./digest-thread.js'));
  new Worker(url, { workerData, transferList: [port], execArgv: [] }).on('error', () => undefined).unref();
  return () => {
    Atomics.wait(done, 0, 0, PATIENCE_MS);
    const answer = receiveMessageOnPort(answers)?.message as Map<number, string> | undefined;
    answers.close();
    return answer ?? file.digestsAt(sizes);
  };
}
