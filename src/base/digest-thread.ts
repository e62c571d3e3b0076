// The thread of `digestsAside`.
import { workerData } from 'node:worker_threads';
import type { DigestTask } from './digests-aside.js';
import { InputFile } from './input-file.js';

const { path, stamp, sizes, port, done } = workerData as DigestTask;
try {
  using file = new InputFile(path);
  if (file.stamp === stamp) port.postMessage(file.digestsAt(sizes));
} finally {
  Atomics.store(done, 0, 1);
  Atomics.notify(done, 0);
}
