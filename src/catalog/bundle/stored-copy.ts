// A bundle's copy of a session.
import { join } from 'node:path';
import {
  isBeforeKeys,
  streamsOf,
  type BundleOptions,
  type Manifest,
  type StoredContainer,
} from '../../archive/manifest.js';
import type { Snapshot } from '../../archive/snapshot.js';
import { KIMI } from '../../asr/model.js';
import type { SessionSource } from '../reader.js';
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
    installation: options.installation,
    lanes: streams.map(({ agentId, size, path }) => ({ agentId, size, path: join(dir, path) })),
    condition: { superseded: superseded.length, repaired: repairedIn(container), damagedStreams: 0 },
    format: 'bundle',
    place: { options, container },
    dir,
    origin: bundle,
    // An earlier version of the session is another copy.
    key: `${id}/${streams.flatMap(({ path }) => (path.startsWith('superseded/') ? path : [])).join()}`,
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

/** The selected sessions of one bundle, in the order of their IDs. */
export function selectStored({ containers }: Manifest, selection: Selection): StoredContainer[] {
  const listings = [...containers].map(
    ([id, container]) => [id, { nativeId: id, choose: () => ({ container, ...asSelectable(container) }) }] as const,
  );
  return selection.pick(new Map(listings)).map(({ container }) => container);
}
