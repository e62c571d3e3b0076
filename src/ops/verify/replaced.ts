// The journals that a repair or a restore has replaced. They lie in the home, and would go with it.
import { join } from 'node:path';
import type { StoredContainer } from '../../archive/manifest.js';
import { Snapshot } from '../../archive/snapshot.js';
import { Store } from '../../archive/store.js';
import { groupBy } from '../../base/collections.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { filesBelow } from '../../catalog/loose-files.js';
import { holdsRecordsOf } from '../../catalog/stored-lane.js';
import { REPLACED } from '../../kimi/home/home-files.js';
import { agentOfJournal } from '../../kimi/side-files.js';
import type { Comparison } from './compare.js';

/** The replaced journals of a home that have records which the bundle lacks. `isWanted` is asked with a session's ID. */
export function unarchivedReplaced(home: string, bundle: Snapshot, isWanted: (id: string) => boolean): Comparison[] {
  const { containers, options } = bundle.manifest;
  const paths = filesBelow(home, [REPLACED]);
  const byId = groupBy(paths.length > 0 ? containers.values() : [], ({ id }) => id);
  return paths.flatMap((path): Comparison[] => {
    const [, , , , sessionId = '', ...inSession] = path.split('/');
    const agentId = agentOfJournal(inSession.join('/'));
    if (agentId === undefined || !isWanted(sessionId)) return [];
    const holdsIt = (stored: StoredContainer): boolean =>
      unlessFileFault(() =>
        holdsRecordsOf(join(home, path), agentId, new Store(bundle.rootOf(stored)), stored, options),
      ) === true;
    if (byId.get(sessionId)?.some(holdsIt)) return [];
    return [{ sessionId, agentId: null, path, status: 'behind', lines: 0, redactedLines: 0 }];
  });
}
