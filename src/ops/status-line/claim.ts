// Sees to it that one process at most catches up for the status line, however many Kimis are open.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessFileFault } from '../../base/diagnostics.js';
import { makeDir } from '../../base/output-file.js';
import { entryAt } from '../../base/paths.js';
import { privateKey } from '../../base/private-key.js';
import { isRunning } from '../../base/process.js';
import { remove } from '../../base/system.js';
import { userFolder } from '../../base/user-folder.js';

// Claims are files with rising numbers, and only the last one counts. Of two processes that find it spent, only one
// can create the next. A claim is empty at first, then has the ID of its process, and at last says that it is done.
const DONE = 'done';
/** A process that failed or was killed is not followed at once, or a lasting fault would start one every second. */
const AFTER_FAILURE_MS = 20_000;
/** By then the ID may be that of another program. */
const LONGEST_RUN_MS = 30 * 60_000;

const claimsFolder = (): string => join(userFolder('state'), 'status-line');

function isSpent(claim: string): boolean {
  const [text, age] = [readFileSync(claim, 'utf8'), Math.abs(Date.now() - (entryAt(claim)?.mtimeMs ?? 0))];
  if (text === DONE || age > LONGEST_RUN_MS) return true;
  return age > AFTER_FAILURE_MS && !(Number(text) > 0 && isRunning(Number(text)));
}

/** The number of a new claim, or nothing if the last one still holds. */
export function claimCatchUp(): number | undefined {
  // With no lasting key, nobody could open what the process leaves in the cache.
  if (privateKey().fault !== undefined) return undefined;
  return unlessFileFault(() => {
    const folder = claimsFolder();
    makeDir(folder);
    const numbers = readdirSync(folder).flatMap((name) => (/^\d+$/.test(name) ? Number(name) : []));
    const last = Math.max(0, ...numbers);
    if (last > 0 && !isSpent(join(folder, String(last)))) return undefined;
    writeFileSync(join(folder, String(last + 1)), '', { flag: 'wx', mode: 0o600 });
    for (const number of numbers) if (number < last) remove(join(folder, String(number)), { force: true });
    return last + 1;
  });
}

/** Runs in the background process. `work` says whether it has succeeded. */
export async function underClaim(number: number, work: () => Promise<boolean>): Promise<void> {
  const claim = join(claimsFolder(), String(number));
  writeFileSync(claim, String(process.pid));
  let isDone = false;
  try {
    isDone = await work();
  } finally {
    writeFileSync(claim, isDone ? DONE : '');
  }
}
