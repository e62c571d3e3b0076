// `export --hook`: Kimi Code describes the event as JSON on standard input, and waits.
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { InputFile } from '../base/input-file.js';
import { asName, asObject, tryParse } from '../base/json.js';
import { KiB } from '../base/limits.js';
import { entryAt, isPlainName, listDir } from '../base/paths.js';
import { defaultHome, exportBundle, UsageError, type ExportOptions } from '../index.js';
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
  if (event?.hook_event_name === 'Stop' && isDelegating(sessionId)) return;
  const report = await exportBundle({ ...options, sessions: [sessionId], recall: false });
  await finish(report, { json, quiet: true }, () => undefined);
}

const TAIL_BYTES = 256 * KiB;

/**
 * Each subagent fires `Stop` too, and the event does not say whose it is. While the main agent waits for
 * subagents it cannot be its own, and the end of its turn will export their work.
 */
function isDelegating(sessionId: string): boolean {
  const sessions = join(defaultHome(), 'sessions');
  if (!isPlainName(sessionId) || !entryAt(sessions)) return false;
  const journal = listDir(sessions)
    .flatMap((entry) => (entry.isDirectory() ? join(sessions, entry.name, sessionId, 'agents/main/wire.jsonl') : []))
    .find((path) => entryAt(path)?.isFile());
  if (journal === undefined) return false;
  using file = new InputFile(journal);
  const tail = file.read(Math.max(0, file.size - TAIL_BYTES), file.size).toString('latin1');
  const openStep = tail.split(/"type":"(?:step\.begin|step\.end|turn\.ended)"/).at(-1) ?? '';
  return /"type":"tool\.call"[^{]*"name":"Agent(?:Swarm)?"/.test(openStep);
}
