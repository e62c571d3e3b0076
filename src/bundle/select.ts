import type { Selection } from '../kimi/selection.js';
import type { Manifest, StoredContainer } from './manifest.js';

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
