// A session that was moved with its project names its files under two folders.
import { pathWithin } from '../base/path-map.js';
import { isAtOrBelow, resolveRecorded } from '../base/recorded-path.js';

export interface ProjectFolders {
  cwd?: string;
  /** Where the session began, if it has been moved since. */
  formerCwd?: string;
}

/** A path from before the move, as it is after. Where one folder holds the other, a path could be from either time. */
export function afterMove(path: string, { cwd, formerCwd }: ProjectFolders): string {
  if (cwd === undefined || formerCwd === undefined || !isAtOrBelow(path, formerCwd)) return path;
  if (isAtOrBelow(cwd, formerCwd) || isAtOrBelow(formerCwd, cwd)) return path;
  return resolveRecorded(pathWithin(path, formerCwd) ?? '.', cwd);
}
