// The sessions of Kimi's homes and zips.
import { dirname, join, sep } from 'node:path';
import { KIMI } from '../../asr/model.js';
import { stampOf } from '../../base/cache.js';
import { groupBy } from '../../base/collections.js';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { divergedCopies, repairedLanes } from '../../kimi/home/backup.js';
import { describe, homeOf, JOURNAL, lastWritten, type Container } from '../../kimi/home/container.js';
import { extendsCopy } from '../../kimi/home/copies.js';
import { chooseCopy } from '../choose-copy.js';
import type { Candidate, RowPlace, SessionSource } from '../reader.js';
import type { Listing, Selection } from '../selection.js';

/** Where a container's row is kept, and what it rests on. `placed` is its folder in the home. */
export const rowPlaceOf = (
  { id, dir, indexRows, exportManifest = '' }: Container,
  origin: string,
  placed = dir,
): RowPlace => ({
  dir,
  origin,
  // The folder's name has the project's, which a rule may cover.
  key: `${id}/${stampOf([], { context: placed.slice(origin.length) })}`,
  context: indexRows.join() + exportManifest,
});

export function homeSource(container: Container): SessionSource<Container> {
  const { id, zip, lanes } = container;
  const placed = container.parts?.[0]?.dir ?? container.dir;
  const { dir, origin, key, context } = rowPlaceOf(container, homeOf(placed) ?? dirname(placed), placed);
  return {
    id,
    nativeId: id,
    agentName: KIMI,
    lanes: lanes.map(({ agentId, size }) => ({
      agentId,
      size,
      path: `${dir}${sep}agents${sep}${agentId}${sep}${JOURNAL}`,
    })),
    condition: { superseded: divergedCopies(container).length, repaired: repairedLanes(container), damagedStreams: 0 },
    format: 'home',
    place: container,
    dir,
    zip,
    origin,
    key,
    context,
  };
}

export const homeCopy = (source: SessionSource<Container>): Candidate<Container> => ({
  source,
  describe: () => describe(source.place),
  lastWritten: () => lastWritten(source.place),
});

export const sourcesOf = (found: readonly Container[]): SessionSource<Container>[] =>
  found.filter(({ lanes }) => lanes.length > 0).map(homeSource);

/** By ID. Of a container that was met twice, one copy counts. */
export const listContainers = (
  sources: readonly SessionSource<Container>[],
  diagnostics: Diagnostic[],
): Map<string, Listing<Candidate<Container>>> =>
  new Map(
    Array.from(
      groupBy(sources, ({ id }) => id),
      ([id, copies]) => [id, { nativeId: id, choose: () => homeCopy(chooseAmong(copies, diagnostics)) }],
    ),
  );

function chooseAmong(copies: readonly SessionSource<Container>[], diagnostics: Diagnostic[]): SessionSource<Container> {
  const chosen = copies.reduce((kept, next) => {
    // Between equal journals, a folder has more side files than a zip.
    const [first, second] = next.zip && !kept.zip ? [next, kept] : [kept, next];
    const { used, left, isConflict } = chooseCopy(first, second, {
      holds: (whole, part) => extendsCopy(whole.place, part.place),
      timeOf: ({ place }) => describe(place).updatedAt,
    });
    const message = `session ${used.id} is also at ${used.zip ?? used.dir}, and neither copy extends the other; that later one counts, and export keeps this one as an earlier version`;
    if (isConflict) diagnostics.push(diagnostic('conflicting-copies', left.zip ?? left.dir, message));
    return used;
  });
  const message =
    "is a sync tool's copy of a journal, with lines that are in no total; export keeps it as an earlier version";
  for (const { path } of divergedCopies(chosen.place))
    diagnostics.push(diagnostic('conflict-copy', join(chosen.zip ?? chosen.dir, path), message));
  const otherCopies = copies.flatMap((copy) => (copy === chosen ? [] : copy.place));
  return otherCopies.length > 0 ? { ...chosen, place: { ...chosen.place, otherCopies } } : chosen;
}

/** One copy of each selected container that has a lane, in the order of their IDs. */
export const selectContainers = (
  found: readonly Container[],
  selection: Selection,
  diagnostics: Diagnostic[],
  lenient = false,
): Container[] =>
  selection.pick(listContainers(sourcesOf(found), diagnostics), lenient).map(({ source }) => source.place);
