import { join } from 'node:path';
import { kimiCommand } from '../../agents/kimi.js';
import { MAIN } from '../../asr/reference.js';
import type { Invocation } from '../../base/shell-words.js';
import { journalPath } from '../../kimi/home/container.js';
import { isDefaultHome } from '../../kimi/home/placement.js';

/** Gives the command for the session in `dir`, and its journal. */
export function commandFor(
  { home, dir }: { home: string; dir: string },
  id: string,
  cwd: string | null,
): Invocation & { file: string } {
  return { ...kimiCommand(id, cwd, isDefaultHome(home) ? undefined : home), file: join(dir, journalPath(MAIN)) };
}
