// Finds other programs and starts them, always by a full path.
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { commandFile } from './background.js';
import { unlessFileFault, UsageError } from './diagnostics.js';
import { shellLine, type Invocation } from './shell-words.js';
import { IS_WINDOWS } from './system.js';

export const isProgram = (path: string): boolean =>
  unlessFileFault(() => (accessSync(path, constants.X_OK), statSync(path).isFile())) === true;

/** The full paths at which `PATH` has a program, in its order. None comes from the current folder, which may be anyone's. */
export function findPrograms(name: string): string[] {
  const endings = IS_WINDOWS ? ['.exe', '.cmd', '.bat'] : [''];
  const folders = (process.env.PATH ?? '')
    .replaceAll('"', '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder));
  return folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))).filter(isProgram);
}

/** `program` is a full path, or a name on `PATH`. Throws `UsageError` if there is none of that name. */
export function startProgram(program: string, args: readonly string[], options: SpawnOptions): ChildProcess {
  const path = isAbsolute(program) ? program : findPrograms(program)[0];
  if (path === undefined) throw new UsageError(`this command needs ${program}, which is not installed, or not on PATH`);
  if (!IS_WINDOWS) return spawn(path, args, options);
  if (!/\.(?:cmd|bat)$/i.test(path)) return spawn(path, args, onWindows(options));
  return startShellLine(shellLine({ command: [path, ...args], cwd: null }, 'cmd'), options);
}

/** The program may start another, as npm's launchers start `node`, and Windows would look in the current folder first. */
const onWindows = (options: SpawnOptions): SpawnOptions => ({
  ...options,
  env: { ...(options.env ?? process.env), NoDefaultCurrentDirectoryInExePath: '1' },
});

/** The line is for `sh`, or on Windows for `cmd.exe`. */
export function startShellLine(line: string, options: SpawnOptions): ChildProcess {
  if (!IS_WINDOWS) return spawn('/bin/sh', ['-c', line], options);
  const cmd = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32/cmd.exe');
  return spawn(cmd, ['/d', '/s', '/c', `"${line}"`], { ...onWindows(options), windowsVerbatimArguments: true });
}

/** Nothing if it does not say. */
export async function askVersion(program: string, env: Record<string, string>): Promise<string | undefined> {
  const options: SpawnOptions = {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 15_000,
    windowsHide: true,
  };
  const { stdout } = startProgram(program, ['--version'], options).on('error', () => undefined);
  return /\d+\.\d+\.\d+/.exec(stdout ? await text(stdout) : '')?.[0];
}

/** Hands the terminal to a command, and gives its exit code. */
export async function runInTerminal({ command, next, cwd, env }: Invocation): Promise<number> {
  if (cwd !== null && !unlessFileFault(() => statSync(cwd).isDirectory()))
    throw new UsageError(`${cwd} is no folder, so nothing was started`);
  return sharingTerminal(async () => {
    for (const [program = '', ...args] of next ? [command, next] : [command]) {
      const child = startProgram(program, args, {
        cwd: cwd ?? undefined,
        env: { ...process.env, ...env },
        stdio: 'inherit',
      });
      const [code] = (await once(child, 'exit')) as [number | null];
      if (code !== 0) return code ?? 1;
    }
    return 0;
  });
}

/** While another program has the terminal, Ctrl-C reaches both processes, and is meant for the other. */
export async function sharingTerminal<Result>(run: () => Promise<Result>): Promise<Result> {
  const ignore = (): void => undefined;
  process.on('SIGINT', ignore);
  try {
    return await run();
  } finally {
    process.off('SIGINT', ignore);
  }
}

/** What this command prints when it is run again with these arguments. Its messages come first. */
export async function askSelf(args: readonly string[], signal: AbortSignal): Promise<string> {
  const child = spawn(process.execPath, [commandFile(), ...args], {
    signal,
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
  });
  const [messages, data] = await Promise.all([text(child.stderr), text(child.stdout), once(child, 'close')]);
  return messages + data;
}
