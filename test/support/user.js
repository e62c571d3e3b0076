// A person with a Kimi home, settings, a key and a cache of their own.
import { join } from 'node:path';
import { run } from './command.js';
import { scratch, write } from './files.js';
import { makeHome } from './home.js';
import { stateWith } from './secrets.js';

/** `settings` are further lines of ours. With `null`, there are no settings at all. */
export function userWith(sessions, settings = '', env = {}) {
  const folder = scratch('user');
  const [home, archive] = [makeHome(sessions, join(folder, '.kimi-code')), join(folder, 'kimi-archive')];
  const settingsFile = join(folder, 'config/kimi-asr/config.toml');
  if (settings !== null) write(settingsFile, `archive = '${archive}'\n${settings}`);
  const own = {
    HOME: folder,
    USERPROFILE: folder,
    KIMI_CODE_HOME: home,
    XDG_CONFIG_HOME: join(folder, 'config'),
    XDG_CACHE_HOME: join(folder, 'cache'),
    XDG_STATE_HOME: stateWith(undefined, join(folder, 'state')),
    ...env,
  };
  const kimiAsr = (line, options) =>
    run(Array.isArray(line) ? line : line.split(' '), { ...options, env: { ...own, ...options?.env } });
  return { folder, home, archive, settingsFile, env: own, kimiAsr };
}
