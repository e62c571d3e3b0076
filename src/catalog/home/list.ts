// The sessions of Kimi's homes and zips.
import { join } from 'node:path';
import { KIMI } from '../../asr/model.js';
import { groupBy } from '../../base/collections.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { describe, journalPath, lastWritten, type Container } from '../../kimi/home/container.js';
import { chooseCopy } from '../../kimi/home/copies.js';
import type { Candidate } from '../reader.js';
import type { Listing } from '../selection.js';

export function homeCopy(container: Container, id = container.id): Candidate<Container> {
  const lanes = container.lanes.map((lane) => ({ ...lane, path: join(container.dir, journalPath(lane.agentId)) }));
  return {
    source: { id, nativeId: container.id, agentName: KIMI, lanes, format: 'home', place: container },
    describe: () => describe(container),
    lastWritten: () => lastWritten(container),
  };
}

/** The containers that have a lane, by ID. Of one that was met twice, one copy counts. */
export function listContainers(
  found: readonly Container[],
  diagnostics: Diagnostic[],
): Map<string, Listing<Candidate<Container>>> {
  const copies = groupBy(
    found.filter(({ lanes }) => lanes.length > 0),
    ({ id }) => id,
  );
  return new Map(
    [...copies].map(([id, all]) => [id, { nativeId: id, choose: () => homeCopy(chooseCopy(all, diagnostics)) }]),
  );
}
