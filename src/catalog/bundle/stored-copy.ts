// A bundle's copy of a session.
import { join } from 'node:path';
import {
  isBeforeKeys,
  streamsOf,
  type BundleOptions,
  type ContainerName,
  type StoredContainer,
} from '../../archive/manifest.js';
import type { Snapshot } from '../../archive/snapshot.js';
import { KIMI } from '../../asr/model.js';
import { groupBy } from '../../base/collections.js';
import { referable, type SessionSource } from '../reader.js';
import type { Selectable, Selection } from '../selection.js';

export interface BundleCopy {
  bundle: Snapshot;
  options: BundleOptions;
  container: StoredContainer;
}

export interface StoredCopy {
  options: BundleOptions;
  container: StoredContainer;
}

/** `dir` is the folder to read from, where the session has been copied aside. */
export function storedSource(
  bundle: string,
  { options, container }: StoredCopy,
  dir = bundle,
): SessionSource<StoredCopy> {
  const { id, streams, superseded, rules, markers, build } = container;
  return {
    id,
    nativeId: id,
    agentName: KIMI,
    installation: container.installation,
    lanes: streams.map(({ agentId, size, path }) => ({ agentId, size, path: join(dir, path) })),
    condition: { superseded: superseded.length, repaired: repairedIn(container), damagedStreams: 0 },
    format: 'bundle',
    place: { options, container },
    dir,
    origin: bundle,
    // An earlier version of the session is another copy.
    key: `${id}/${container.installation ?? ''}/${streams.flatMap(({ path }) => (path.startsWith('superseded/') ? path : [])).join()}`,
    context: [...streamsOf(container).map(({ sha256 }) => sha256), container.files.length].join(),
    // An entry of layout 1 does not list its markers, nor may one that was pieced together.
    redacted: {
      rules,
      markers: build !== undefined && rules.length > 0 ? (markers ?? []) : undefined,
      isBeforeKeys: isBeforeKeys(container),
    },
  };
}

export const repairedIn = ({ superseded }: StoredContainer): string[] => [
  ...new Set(superseded.flatMap(({ agentId, backup }) => (backup ? agentId : []))),
];

export const asSelectable = (container: StoredContainer): Selectable => ({
  describe: () => container,
  lastWritten: () => container.lastWritten,
});

/** The selected containers, in the order of their IDs. An ID that several installations have is given with each one's name. */
export function selectStored(containers: Iterable<StoredContainer>, selection: Selection): StoredContainer[] {
  const listings = [...groupBy(containers, ({ id }) => id).values()].flatMap((same) =>
    same.map((container) => {
      const listing = { nativeId: container.id, choose: () => ({ container, ...asSelectable(container) }) };
      return [same.length > 1 ? qualifiedId(container) : container.id, listing] as const;
    }),
  );
  return selection.pick(new Map(listings)).map(({ container }) => container);
}

export const qualifiedId = ({ id, installation = '' }: ContainerName): string => `${id}@${referable(installation)}`;
