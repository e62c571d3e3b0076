// `export --hook`: Kimi Code describes the event as JSON on standard input, and waits.
import { text } from 'node:stream/consumers';
import { asName, asObject, tryParse } from '../base/json.js';
import { exportBundle, UsageError, type ExportOptions } from '../index.js';
import { finish } from './output.js';

/** To Kimi, exit code 2 from a `Stop` hook means "go on with the turn". */
export function neverExitWithTwo(): void {
  process.on('exit', (code) => {
    if (code === 2) process.exitCode = 1;
  });
}

export async function exportForHook(options: ExportOptions, { json }: { json?: boolean }): Promise<void> {
  const event = process.stdin.isTTY ? undefined : asObject(tryParse(await text(process.stdin)));
  const sessionId = asName(event?.session_id);
  if (sessionId === undefined) throw new UsageError("--hook needs Kimi's JSON, with a session_id, on standard input");
  const report = await exportBundle({ ...options, sessions: [sessionId], recall: false });
  await finish(report, { json, quiet: true }, () => undefined);
}
