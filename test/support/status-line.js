import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const claimsFolder = (env) => join(env.XDG_STATE_HOME, 'kimi-asr/status-line');

/** The number of the status line's last background process, or 0. */
export const lastClaim = (env) => Math.max(0, ...(existsSync(claimsFolder(env)) ? readdirSync(claimsFolder(env)) : []));

/** Waits until the status line's background process is done, if one was started. */
export async function caughtUp(env) {
  const [last, began] = [lastClaim(env), Date.now()];
  while (last > 0 && readFileSync(join(claimsFolder(env), String(last)), 'utf8') !== 'done') {
    if (Date.now() - began > 300_000) throw new Error('the background process did not finish');
    await sleep(30);
  }
}
