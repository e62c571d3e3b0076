// Paths as a journal records them, perhaps on another system. They are text and are never opened.
import { posix, win32 } from 'node:path';
import { IS_MAC } from './system.js';

const isWindows = (path: string): boolean => /^(?:[A-Za-z]:[/\\]|\\\\[^\\]+\\[^\\])/.test(path);

export const isAbsolutePath = (path: string): boolean => path.startsWith('/') || isWindows(path);

export const asAbsolutePath = (value: unknown): string | undefined =>
  typeof value === 'string' && isAbsolutePath(value) ? value : undefined;

/** ASR-012: absolute where that can be known, else with `/` separators. */
export function resolveRecorded(path: string, cwd: string | undefined): string {
  // On Windows, Kimi takes the names that Git Bash and Cygwin have for the drives.
  const drive = cwd !== undefined && isWindows(cwd) ? /^\/(?:cygdrive\/)?([A-Za-z]):?(?:\/|$)(.*)/s.exec(path) : null;
  if (drive) return `${drive[1]?.toUpperCase()}:/${drive[2]}`;
  if (isAbsolutePath(path)) return path;
  if (cwd === undefined || /^(?:~|\\|[A-Za-z]:)/.test(path)) return path.replaceAll('\\', '/');
  return (isWindows(cwd) ? win32 : posix).join(cwd, path);
}

/** For comparing. No journal records the home folder, so `~` is taken for the one that the project lies in. */
export function resolveWithHome(path: string, cwd: string | undefined): string {
  const home = /^(?:(?:[A-Za-z]:)?[/\\](?:home|Users)[/\\][^/\\]+|\/root)(?=$|[/\\])/.exec(cwd ?? '')?.[0];
  return home !== undefined && /^~(?:$|[/\\])/.test(path)
    ? resolveRecorded(`.${path.slice(1)}`, home)
    : resolveRecorded(path, cwd);
}

const ON_WINDOWS = /^(?:[A-Za-z]:|[\\/]{2}[^\\/])/;
/** Only on a Mac is `/users` one of its folders too. */
const ON_MAC = new RegExp('^/(?:Users|Volumes)(?:/|$)', IS_MAC ? 'i' : '');

/** Whether the path is on a volume that ignores case, as those of Windows and macOS do. */
export const ignoresCase = (path: string): boolean => ON_WINDOWS.test(path) || ON_MAC.test(path);

/** One key for all spellings of a path, in either Unicode form, and on Windows with either separator. */
export function pathKey(path: string): string {
  const plain = path.replace(/^[\\/]{2}\?[\\/](UNC[\\/])?/i, (_, unc?: string) => (unc ? '\\\\' : ''));
  const separated = ON_WINDOWS.test(plain) ? plain.replaceAll('\\', '/') : plain;
  const key = posix.normalize(ignoresCase(plain) ? separated.toLowerCase() : separated).normalize();
  return key.length > 1 ? key.replace(/\/$/, '') : key;
}

export function isAtOrBelow(path: string, folder: string): boolean {
  const [inner, outer] = [pathKey(path), pathKey(folder)];
  return inner === outer || inner.startsWith(outer === '/' ? outer : `${outer}/`);
}
