import type { Manifest, StoredContainer } from '../archive/manifest.js';
import type { Selection } from './selection.js';

export const selectStored = ({ containers }: Manifest, selection: Selection): StoredContainer[] =>
  selection
    .ids([...containers.keys()])
    .flatMap((id) => containers.get(id) ?? [])
    .filter((container) =>
      selection.accepts(
        () => container,
        () => container.lastWritten,
      ),
    );
