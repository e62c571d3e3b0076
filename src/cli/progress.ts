import type { Progress } from '../index.js';

const WIDTH = 24;
const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0);

/** A bar on stderr, if that is a terminal. */
export class ProgressBar implements Disposable {
  #drawnAt = -Infinity;

  constructor(private readonly wanted: boolean) {}

  readonly update = ({ bytesDone, bytesTotal }: Progress): void => {
    if (!this.wanted || !process.stderr.isTTY || performance.now() - this.#drawnAt < 80) return;
    this.#drawnAt = performance.now();
    const share = bytesDone / (bytesTotal || 1);
    const bar = '█'.repeat(Math.round(share * WIDTH)).padEnd(WIDTH, '░');
    process.stderr.write(
      `\r${bar} ${Math.floor(share * 100)}%  ${megabytes(bytesDone)} of ${megabytes(bytesTotal)} MB\x1b[K`,
    );
  };

  [Symbol.dispose](): void {
    if (this.#drawnAt > -Infinity) process.stderr.write('\r\x1b[K');
  }
}
