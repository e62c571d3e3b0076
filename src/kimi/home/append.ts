import { appendFileSync, closeSync, constants, fsyncSync, openSync } from 'node:fs';
import { InputFile, LF } from '../../base/input-file.js';
import { inheritOwner } from '../../base/owner.js';
import { entryAt } from '../../base/paths.js';

/** Adds lines in one write, as Kimi does. Replacing the file could lose a line that Kimi adds meanwhile. */
export function appendLines(path: string, lines: readonly (Buffer | string)[]): void {
  const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_WRONLY } = constants;
  const isNew = !entryAt(path);
  const fd = openSync(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0o600);
  try {
    if (isNew) inheritOwner(path);
    using file = new InputFile(path);
    const parts = [...(file.committedSize() < file.size ? [''] : []), ...lines];
    appendFileSync(fd, Buffer.concat(parts.flatMap((line) => [Buffer.from(line), Buffer.of(LF)])));
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
