// Whether one copy of a container has all the lines of another.
import { join, sep } from 'node:path';
import { unlessFileFault } from '../../base/diagnostics.js';
import { fileStartsWith, InputFile } from '../../base/input-file.js';
import { journalPath, type Container } from './container.js';
import { REPLACED } from './home-files.js';

/** Whether the container's journal for a lane begins with the whole lines of another file. */
export const journalHolds = (container: Container, agentId: string, other: string): boolean =>
  // Whoever reads the lane reports why it cannot be read.
  unlessFileFault(() => {
    using file = new InputFile(other);
    return fileStartsWith(join(container.dir, journalPath(agentId)), file.extent(file.committedSize()));
  }) === true;

export const extendsCopy = (longer: Container, shorter: Container): boolean =>
  shorter.lanes.every(({ agentId }) => journalHolds(longer, agentId, join(shorter.dir, journalPath(agentId))));

/** Whether it consists of files that a repair or a restore has replaced, and so is never the present copy. */
export const isReplacedCopy = ({ dir }: Container): boolean => dir.split(sep).at(-5) === REPLACED;
