// `export --hook`: Kimi Code describes the event as JSON on standard input, and waits.
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { exportAfterHook, workOffQueue, type ExportOptions } from '../library/for-cli.js';
import { finish } from './output.js';

/** To Kimi, exit code 2 from a `Stop` hook means "go on with the turn". */
export function neverExitWithTwo(): void {
  process.on('exit', (code) => {
    if (code === 2) process.exitCode = 1;
  });
}

export async function exportForHook(options: ExportOptions, { json }: { json?: boolean }): Promise<void> {
  const report = await exportAfterHook(process.stdin.isTTY ? '' : await text(process.stdin), options);
  if (report) await finish(report, { json, quiet: true }, () => ({}));
}

export async function inBackground(queue: string, { output, sources = [], ...options }: ExportOptions): Promise<void> {
  const paths = { output: output && resolve(output), sources: sources.map((path) => resolve(path)) };
  // Windows cannot delete or rename a folder that a process is in, and Kimi starts a hook in the project's.
  process.chdir(queue);
  await workOffQueue(queue, { ...options, ...paths });
}
