import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

const USER_FOLDERS = { config: '.config', cache: '.cache', state: '.local/state' };

/** Our folder for the settings, the cache or the private key, by the XDG convention. */
export function userFolder(kind: keyof typeof USER_FOLDERS): string {
  const base = process.env[`XDG_${kind.toUpperCase()}_HOME`];
  return join(base && isAbsolute(base) ? base : join(homedir(), USER_FOLDERS[kind]), 'kimi-asr');
}
