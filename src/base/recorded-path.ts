// Paths as a journal records them, perhaps on another system. They are text and are never opened.
import { posix, win32 } from 'node:path';

const isWindows = (path: string): boolean => /^(?:[A-Za-z]:[/\\]|\\\\[^\\]+\\[^\\])/.test(path);

export const isAbsolutePath = (path: string): boolean => path.startsWith('/') || isWindows(path);

export const asAbsolutePath = (value: unknown): string | undefined =>
  typeof value === 'string' && isAbsolutePath(value) ? value : undefined;

/** ASR-012: absolute where that can be known, else with `/` separators. */
export function resolveRecorded(path: string, cwd: string | undefined): string {
  if (isAbsolutePath(path)) return path;
  if (cwd === undefined || /^(?:~|\\|[A-Za-z]:)/.test(path)) return path.replaceAll('\\', '/');
  return (isWindows(cwd) ? win32 : posix).join(cwd, path);
}

/** One key for all spellings of a path: Windows ignores case and takes either separator. */
export function pathKey(path: string): string {
  const plain = path.replace(/^[\\/]{2}\?[\\/](UNC[\\/])?/i, (_, unc?: string) => (unc ? '\\\\' : ''));
  const windows = /^(?:[A-Za-z]:|[\\/]{2}[^\\/])/.test(plain);
  const key = posix.normalize(windows ? plain.replaceAll('\\', '/').toLowerCase() : plain).normalize();
  return key.length > 1 ? key.replace(/\/$/, '') : key;
}

export function isAtOrBelow(path: string, folder: string): boolean {
  const [inner, outer] = [pathKey(path), pathKey(folder)];
  return inner === outer || inner.startsWith(outer === '/' ? outer : `${outer}/`);
}
