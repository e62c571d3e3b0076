// How Linux, macOS and Windows differ. The linter keeps every other file from asking which of them this is.
import { cpSync, lstatSync, readlinkSync, renameSync, rmdirSync, rmSync, type RmOptions } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

export const IS_WINDOWS = process.platform === 'win32';
export const IS_MAC = process.platform === 'darwin';

/** Windows' shells leave a `~` as it is, and so do all others after `=` or in quotes. */
export const withHomeFolder = (path: string): string => path.replace(/^~(?=$|[\\/])/, homedir);

/** Where desktop programs keep their data. */
export const appDataFolder = (): string =>
  IS_WINDOWS
    ? (process.env.APPDATA ?? join(homedir(), 'AppData/Roaming'))
    : join(homedir(), IS_MAC ? 'Library/Application Support' : '.config');

/** What macOS and Windows leave in any folder that is looked at. It is nobody's data. */
export const isSystemFile = (name: string): boolean =>
  /^(?:\.DS_Store|\._.*|Icon\r|desktop\.ini|Thumbs\.db)$/i.test(name);

const PID_NAMESPACE = '/proc/self/ns/pid';

/** Linux's containers have process IDs of their own. On Windows that path would be one of the current drive. */
export const processNamespace = (): string =>
  !IS_WINDOWS && lstatSync(PID_NAMESPACE, { throwIfNoEntry: false }) ? readlinkSync(PID_NAMESPACE) : '';

const PATIENCE_MS = 5000;

/** Windows refuses to change a file while a virus scanner, a sync tool or a reader has it open, which soon passes. */
function patiently(change: () => void): void {
  for (let [waited, pause] = [0, 10]; ; waited += pause, pause = Math.min(2 * pause, 250)) {
    try {
      return change();
    } catch (error) {
      const isHeld = ['EPERM', 'EBUSY', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '');
      if (!IS_WINDOWS || !isHeld || waited >= PATIENCE_MS) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}

/** An error names `known`, which is the one of the two paths that the person knows. */
export function rename(from: string, to: string, known = to): void {
  try {
    patiently(() => renameSync(from, to));
  } catch (error) {
    throw Object.assign(error as Error, { path: known });
  }
}

export const remove = (path: string, options?: RmOptions): void => patiently(() => rmSync(path, options));

export const removeEmptyFolder = (path: string): void => patiently(() => rmdirSync(path));

/** Without a filter, Node 22 for Windows crashes on a path that is not ASCII. */
export const copyFolder = (from: string, to: string): void =>
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, filter: () => true });
