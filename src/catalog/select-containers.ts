import type { Diagnostic } from '../base/diagnostics.js';
import type { Container } from '../kimi/home/container.js';
import { listContainers } from './home/list.js';
import type { Selection } from './selection.js';

/** One copy of each selected container that has a lane, in the order of their IDs. */
export function selectContainers(
  found: readonly Container[],
  selection: Selection,
  diagnostics: Diagnostic[],
  lenient = false,
): Container[] {
  return selection.pick(listContainers(found, diagnostics), lenient).map(({ source }) => source.place);
}
