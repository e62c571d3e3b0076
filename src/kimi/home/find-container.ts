// Finds one session of the default home by its ID, without listing the others.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unlessFileFault } from '../../base/diagnostics.js';
import { entryAt, isPlainName } from '../../base/paths.js';
import { containerAt, workDirKeyOf, type Container } from './container.js';
import { defaultHome } from './home-files.js';

/** `cwd` is the project in whose folder Kimi has most likely filed it. */
export function findContainer(id: string, cwd: string | undefined): Container | undefined {
  if (!isPlainName(id)) return undefined;
  const sessions = join(defaultHome(), 'sessions');
  const hasIt = (key: string): boolean => unlessFileFault(() => entryAt(join(sessions, key, id))) !== undefined;
  return unlessFileFault(() => {
    const key = (cwd === undefined ? [] : [workDirKeyOf(cwd)]).find(hasIt) ?? readdirSync(sessions).find(hasIt);
    return key === undefined ? undefined : containerAt(join(sessions, key, id), []);
  });
}
