import { groupBy, sortedBy } from '../base/collections.js';
import type { Diagnostic } from '../base/diagnostics.js';
import { describe, lastWritten, type Container } from '../kimi/home/container.js';
import { chooseCopy } from '../kimi/home/copies.js';
import type { Selection } from './selection.js';

/** One copy of each selected container that has a lane, in the order of their IDs. */
export function selectContainers(
  found: readonly Container[],
  selection: Selection,
  diagnostics: Diagnostic[],
  lenient = false,
): Container[] {
  const copies = groupBy(
    found.filter(({ lanes }) => lanes.length > 0),
    ({ id }) => id,
  );
  const chosen = selection.ids([...copies.keys()], lenient).map((id) => chooseCopy(copies.get(id) ?? [], diagnostics));
  const accepted = chosen.filter((container) =>
    selection.accepts(
      () => describe(container),
      () => lastWritten(container),
    ),
  );
  return sortedBy(accepted, ({ id }) => id);
}
