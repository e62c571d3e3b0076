// The caches are sealed. A search for leaks must still see what is in them.
import { createDecipheriv } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { filesIn, readJson, ROOT, scratch } from './files.js';

const SPY = join(ROOT, 'test/support/seal-keys.cjs');
const ownNotes = createRequire(import.meta.url)(SPY);
const notesOfCommands = scratch('seal-keys');
mkdirSync(notesOfCommands);

/** Options for `run`, with which `cacheText` can open what the command has cached. */
export const watchingCache = (cache, env) => ({
  node: ['-r', SPY],
  env: { ...env, XDG_CACHE_HOME: cache, SEAL_KEYS: notesOfCommands },
});

/** All that a cache folder holds, opened. A checkpoint begins with an offset, and its strings may be UTF-16. */
export function cacheText(cache = process.env.XDG_CACHE_HOME) {
  const notes = filesIn(notesOfCommands).flatMap((name) => readJson(join(notesOfCommands, name)));
  const keys = new Map([...ownNotes, ...notes]);
  const opened = (path) => {
    const bytes = readFileSync(join(cache, path)).subarray(path.includes('checkpoints') ? 6 : 0);
    // This is our own code, compiled.
    if (path.includes('footer.cjs')) return bytes.toString();
    const key = keys.get(bytes.toString('hex', 0, 12));
    // A run that was killed may have left a piece of a file.
    if (key === undefined && /[/\\]\.[^/\\]*$/.test(path)) return '';
    if (key === undefined) throw new Error(`${path} cannot be opened`);
    const decipher = createDecipheriv('aes-256-gcm', Buffer.from(key, 'hex'), bytes.subarray(0, 12));
    return decipher.update(bytes.subarray(28)).toString().replaceAll('\0', '');
  };
  return (existsSync(cache) ? filesIn(cache) : []).map(opened).join('\n');
}
