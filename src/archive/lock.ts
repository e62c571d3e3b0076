// One writer per bundle. Each contender makes a claim of its own name and then looks for others, so
// clearing a dead one's claim can never remove a live one's, as it could with a single lock file.
import { randomUUID } from 'node:crypto';
import { utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isFileFault, UsageError } from '../base/diagnostics.js';
import { sha256 } from '../base/input-file.js';
import { entryAt, listDir } from '../base/paths.js';
import { isRunning } from '../base/process.js';
import { processNamespace, remove } from '../base/system.js';

export const CLAIM = /^\.lock-([0-9a-f]+)-(\d+)-/;
const HEARTBEAT_MS = 5_000;
/** For a claim from another machine, or one whose process ID has been reused. */
const STALE_MS = 120_000;

/** Names the space in which process IDs mean something. */
function machine(): string {
  return sha256(hostname() + processNamespace()).slice(0, 12);
}

export class Lock implements Disposable {
  readonly #heartbeat = setInterval(() => {
    try {
      this.renew();
    } catch (error) {
      if (!isFileFault(error)) throw error;
      // The next commit finds that out.
    }
  }, HEARTBEAT_MS).unref();

  private constructor(private readonly claim: string) {}

  static async take(root: string, waitSeconds: number): Promise<Lock> {
    const [here, deadline] = [machine(), Date.now() + waitSeconds * 1000];
    const own = `.lock-${here}-${process.pid}-${randomUUID()}`;
    for (;;) {
      writeFileSync(join(root, own), '', { flag: 'wx', mode: 0o600 });
      const rival = listDir(root).filter(({ name }) => name !== own && holds(root, name, here))[0];
      if (!rival) return new Lock(join(root, own));
      remove(join(root, own));
      if (Date.now() >= deadline) {
        throw new UsageError(
          `${root} is locked by another kimi-asr (process ${CLAIM.exec(rival.name)?.[2]}); try again when it is done`,
        );
      }
      await sleep(50 + Math.random() * 150);
    }
  }

  /** Nothing if another process has it. Two that ask at the same moment get in each other's way, so each asks for a while. */
  static async tryToTake(root: string): Promise<Lock | undefined> {
    try {
      return await Lock.take(root, 1);
    } catch (error) {
      if (error instanceof UsageError) return undefined;
      throw error;
    }
  }

  /** Throws if the claim is gone: this process was suspended for so long that another took over. */
  renew(): void {
    const now = new Date();
    utimesSync(this.claim, now, now);
  }

  [Symbol.dispose](): void {
    clearInterval(this.#heartbeat);
    remove(this.claim, { force: true });
  }
}

/** Whether `name` is a live claim. A dead one is removed. */
function holds(root: string, name: string, here: string): boolean {
  const [, where, pid] = CLAIM.exec(name) ?? [];
  const stats = where === undefined ? undefined : entryAt(join(root, name));
  if (!stats) return false;
  if (Date.now() - stats.mtimeMs < STALE_MS && (where !== here || isRunning(Number(pid)))) return true;
  remove(join(root, name), { force: true });
  return false;
}
