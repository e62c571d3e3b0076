// A container met twice counts once.
import { join } from 'node:path';
import { diagnostic, isFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { fileStartsWith, InputFile, type Extent } from '../../base/input-file.js';
import { describe, journalPath, type Container } from './container.js';

/** Whether the container's journal for a lane begins with these bytes. */
export function laneStartsWith(container: Container, agentId: string, prefix: () => Extent): boolean {
  try {
    return fileStartsWith(join(container.dir, journalPath(agentId)), prefix());
  } catch (error) {
    // Whoever reads the lane reports why it cannot be read.
    if (isFileFault(error)) return false;
    throw error;
  }
}

/** Whether the container's journal for a lane begins with the whole lines of another file. */
export const journalHolds = (container: Container, agentId: string, other: string): boolean =>
  laneStartsWith(container, agentId, () => {
    using file = new InputFile(other);
    return file.extent(file.committedSize());
  });

const extendsCopy = (longer: Container, shorter: Container): boolean =>
  shorter.lanes.every(({ agentId }) => journalHolds(longer, agentId, join(shorter.dir, journalPath(agentId))));

/** The copy that extends the others; where they conflict, the one that Kimi updated later, else the one met later. */
export function chooseCopy(copies: readonly Container[], diagnostics: Diagnostic[]): Container {
  const chosen = copies.reduce((kept, next) => {
    const [keptHasAll, nextHasAll] = [extendsCopy(kept, next), extendsCopy(next, kept)];
    if (keptHasAll !== nextHasAll) return keptHasAll ? kept : next;
    const age = (describe(next).updatedAt ?? 0) - (describe(kept).updatedAt ?? 0);
    // Between equal journals, a folder has more side files than an archive.
    if (keptHasAll) return age > 0 || (age === 0 && kept.zip) ? next : kept;
    const [used, left] = age >= 0 ? [next, kept] : [kept, next];
    const message = `session ${used.id} is also at ${used.zip ?? used.dir}, and neither copy extends the other; that later one counts, and export keeps this one as superseded`;
    diagnostics.push(diagnostic('conflicting-copies', left.zip ?? left.dir, message));
    return used;
  });
  return copies.length > 1 ? { ...chosen, otherCopies: copies.filter((copy) => copy !== chosen) } : chosen;
}
