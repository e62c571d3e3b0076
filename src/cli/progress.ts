import { terminal, type Progress } from '../library/for-cli.js';

/** A bar on stderr, if that is a terminal. */
export class ProgressBar implements Disposable {
  #drawnAt = -Infinity;

  constructor(private readonly wanted: boolean) {}

  readonly update = (progress: Progress): void => {
    if (!this.wanted || !process.stderr.isTTY || performance.now() - this.#drawnAt < 80) return;
    this.#drawnAt = performance.now();
    process.stderr.write(`\r${terminal.progressLine(progress)}\x1b[K`);
  };

  [Symbol.dispose](): void {
    if (this.#drawnAt > -Infinity) process.stderr.write('\r\x1b[K');
  }
}
