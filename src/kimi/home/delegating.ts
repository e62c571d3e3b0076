import { join } from 'node:path';
import { InputFile } from '../../base/input-file.js';
import { KiB } from '../../base/limits.js';
import { entryAt, isPlainName, listDir } from '../../base/paths.js';
import { defaultHome } from './home-files.js';

const TAIL_BYTES = 256 * KiB;

/**
 * Each subagent fires `Stop` too, and the event does not say whose it is. While the main agent waits for
 * subagents it cannot be its own, and the end of its turn will export their work.
 */
export function isDelegating(sessionId: string): boolean {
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
