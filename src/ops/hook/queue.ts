// `export --hook --detach`. Kimi waits for a hook, so this only leaves a note and starts the work in the background.
// It is loaded without the rest of the product, and must stay small.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startInBackground } from '../../base/background.js';
import { rename } from '../../base/system.js';
import { userFolder } from '../../base/user-folder.js';

/** A note this fresh has had a process started for it, which will see later ones too. */
const FRESH_MS = 10_000;

/** The notes in a queue, each of which holds a session's ID and is named by its time. */
export const notesIn = (queue: string): string[] => readdirSync(queue).filter((name) => /^\d+-\d+$/.test(name));

/** `args` are those of the export to run. */
export function queueExport(sessionId: string, args: readonly string[]): void {
  // Hooks share a queue only if they would run the same export. Any further argument may be a relative path.
  const call = JSON.stringify([
    args,
    args.length > 2 && process.cwd(),
    process.env.KIMI_CODE_HOME,
    userFolder('config'),
  ]);
  let hash = 0;
  for (let at = 0; at < call.length; at++) hash = (Math.imul(hash, 31) + call.charCodeAt(at)) >>> 0;
  const queue = join(userFolder('state'), 'queues', hash.toString(16));
  mkdirSync(queue, { recursive: true, mode: 0o700 });
  const now = Date.now();
  const note = `${now}-${process.pid}`;
  writeFileSync(join(queue, `${note}.new`), sessionId, { mode: 0o600 });
  rename(join(queue, `${note}.new`), join(queue, note));
  if (!notesIn(queue).some((other) => other !== note && Math.abs(now - parseInt(other)) < FRESH_MS))
    startInBackground([...args, '--queue', queue]);
}
