// Starts this command again, in a process that outlives whatever started this one.
import { fileURLToPath } from 'node:url';

/** The command's entry point. It lies the same way from a module as from the chunk that the module is packed into. */
export const commandFile = (): string => fileURLToPath(new URL('../cli/main.js', import.meta.url));

export function startInBackground(args: readonly string[]): void {
  // The status line seldom gets here, and has no time to load this otherwise.
  const { spawn } = process.getBuiltinModule('node:child_process');
  // It shares no pipe, so nobody waits for it. On Windows, only a detached process survives its parent's end.
  spawn(process.execPath, [commandFile(), ...args], { detached: true, stdio: 'ignore', windowsHide: true }).unref();
}
