// The files that a conversation's editing tools changed, or its commands as far as they spell that out. Subagents are included.
import { groupBy, uniqueBy } from '../base/collections.js';
import { isAtOrBelow, pathKey } from '../base/recorded-path.js';
import { effectsOfCommand } from './edits/command-effects.js';
import { allEntries, type Entry } from './entry.js';
import { afterMove, type ProjectFolders } from './project-move.js';

export interface ChangedFile {
  /** The name is relative to the project, where the file lies in it. */
  name: string;
  /** Its first change is known to have made it. */
  isNew: boolean;
  /** An undone edit counts, since it stays in the file. */
  edits: [Entry, ...Entry[]];
}

/** An agent keeps its plan in the session's own folder, or in its own settings. That is no part of the work. */
export const isPlanFile = (path: string): boolean =>
  /\/(?:sessions\/[^/]+\/[^/]+\/agents\/[^/]+|\.claude)\/plans\/[^/]+\.md$/.test(pathKey(path));

/** Lists the files in the order of their first change. */
export function changedFiles(entries: readonly Entry[], folders: ProjectFolders): ChangedFile[] {
  const changes = [...allEntries(entries)].flatMap((entry) =>
    appliedChanges(entry, folders.cwd).map(({ path, op }) => ({ path: afterMove(path, folders), op, entry })),
  );
  const ofWork = changes.filter(({ path }) => !isPlanFile(path));
  return [...groupBy(ofWork, ({ path }) => pathKey(path)).values()].flatMap(([first, ...later]) =>
    first
      ? {
          name: nameIn(folders.cwd, first.path),
          isNew: first.op === 'add',
          edits: [first.entry, ...later.map(({ entry }) => entry)],
        }
      : [],
  );
}

/** A call whose ID repeats has no change record, but its result may be certain of one. */
function appliedChanges(entry: Entry, cwd: string | undefined): { path: string; op: string }[] {
  // Another producer may record a change that no call made.
  if (entry.kind !== 'tool')
    return entry.records.flatMap((record) =>
      record.type === 'file_change' && record.status === 'applied' ? record : [],
    );
  const { call, changes, result } = entry;
  const unjoined = result?.local?.answers?.change;
  const byCommand = effectsOfCommand(call, result, cwd).changes.flatMap((change) => [
    ...(change.kind === 'move' ? [{ path: change.from, op: 'delete' }] : []),
    { path: change.path, op: change.kind === 'write' && change.existed === false ? 'add' : 'unknown' },
  ]);
  // The hunks of one diff are one edit.
  return [
    ...(unjoined ? [unjoined] : changes).filter(({ status }) => status === 'applied'),
    ...uniqueBy(byCommand, ({ path }) => path),
  ];
}

function nameIn(project: string | undefined, path: string): string {
  const isInside = project !== undefined && isAtOrBelow(path, project);
  // Only where both are spelled alike does the project's length tell where its part ends.
  const isSpelledAlike = isInside && pathKey(path.slice(0, project.length)) === pathKey(project);
  return (isSpelledAlike && path.slice(project.length).replace(/^[\\/]/, '')) || path;
}
