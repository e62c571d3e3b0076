// Finds other programs, and asks one for its version.
import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { unlessFileFault } from './diagnostics.js';

export const isProgram = (path: string): boolean =>
  unlessFileFault(() => (accessSync(path, constants.X_OK), statSync(path).isFile())) === true;

/** The full paths at which `PATH` has a program, in its order. None comes from the current folder, which may be anyone's. */
export function findPrograms(name: string): string[] {
  const endings = process.platform === 'win32' ? ['.exe', '.cmd', '.bat'] : [''];
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))).filter(isProgram);
}

/** Nothing if it does not say. */
export function askVersion(program: string, env: Record<string, string>): Promise<string | undefined> {
  // Windows starts a batch file only through its shell.
  const shell = /\.(?:cmd|bat)$/i.test(program);
  return new Promise((resolve) => {
    const options = { shell, env: { ...process.env, ...env }, timeout: 15_000, windowsHide: true };
    const child = execFile(shell ? `"${program}"` : program, ['--version'], options, (_error, said) =>
      resolve(/\d+\.\d+\.\d+/.exec(said)?.[0]),
    );
    child.stdin?.end();
  });
}
