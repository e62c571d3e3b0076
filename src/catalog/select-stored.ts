import type { Manifest, StoredContainer } from '../archive/manifest.js';
import type { Selectable, Selection } from './selection.js';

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
