// How Kimi is told to start this program. It hands a command to `sh`, or on Windows to `cmd.exe`.
import { commandFile } from '../../base/background.js';
import { realPath } from '../../base/paths.js';
import { findPrograms } from '../../base/programs.js';
import { shellLine } from '../../base/shell-words.js';
import { IS_WINDOWS } from '../../base/system.js';

/** The pattern of one word of such a command. */
export const WORD = String.raw`"[^"]*"|(?:'[^']*'|\\'|[^\s'"])+`;

export const quoted = (path: string): string =>
  IS_WINDOWS ? `"${path}"` : shellLine({ command: [path], cwd: null }, 'posix');
export const unquoted = (word: string): string => word.replace(/"([^"]*)"|'([^']*)'|\\(')/g, '$1$2$3');

/** The full paths of Node and of our script, which work whatever `PATH` Kimi has. */
export function ownCommand(): string[] {
  // A link such as /opt/homebrew/bin/node outlives an update of Node, unless it was made for one shell only.
  const isLasting = (path: string): boolean =>
    realPath(path) === realPath(process.execPath) && !path.includes('fnm_multishells');
  return [findPrograms('node').find(isLasting) ?? process.execPath, commandFile()];
}
