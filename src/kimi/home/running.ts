// What the end of a session's journal says of a Kimi that is at work in it.
import { join } from 'node:path';
import { MAIN } from '../../asr/reference.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { InputFile } from '../../base/input-file.js';
import { KiB } from '../../base/limits.js';
import { entryAt, isPlainName, listDir } from '../../base/paths.js';
import { journalPath } from './container.js';
import { defaultHome } from './home-files.js';

const TAIL_BYTES = 256 * KiB;

/** In the default home, where the Kimi that runs a hook has it. */
export function mainJournalOf(sessionId: string): { path: string; size: number } | undefined {
  const sessions = join(defaultHome(), 'sessions');
  for (const { name } of (isPlainName(sessionId) && unlessFileFault(() => listDir(sessions))) || []) {
    const path = join(sessions, name, sessionId, journalPath(MAIN));
    const stats = unlessFileFault(() => entryAt(path));
    if (stats?.isFile()) return { path, size: stats.size };
  }
  return undefined;
}

function tailOf(sessionId: string): string {
  const journal = mainJournalOf(sessionId);
  const read = (path: string): string => {
    using file = new InputFile(path);
    return file.read(Math.max(0, file.size - TAIL_BYTES), file.size).toString('latin1');
  };
  return (journal && unlessFileFault(() => read(journal.path))) ?? '';
}

export const isInTurn = (sessionId: string): boolean =>
  (tailOf(sessionId).split('"type":"turn.ended"').at(-1) ?? '').includes('"type":"step.');

/**
 * Each subagent fires `Stop` too, and the event does not say whose it is. While the main agent waits for
 * subagents it cannot be its own, and the end of its turn will export their work.
 */
export function isDelegating(sessionId: string): boolean {
  const openStep =
    tailOf(sessionId)
      .split(/"type":"(?:step\.begin|step\.end|turn\.ended)"/)
      .at(-1) ?? '';
  return /"type":"tool\.call"[^{]*"name":"Agent(?:Swarm)?"/.test(openStep);
}
