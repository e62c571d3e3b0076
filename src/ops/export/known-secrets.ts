// A secret that one line gives away is taken out of the whole session. Few sessions have one that also stands bare,
// so a session is written first, and written again only if the result shows the need.
import { pathsOf, type StoredContainer } from '../../archive/manifest.js';
import type { Store } from '../../archive/store.js';
import { isFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { InputFile } from '../../base/input-file.js';
import { markersIn, mayHoldKnown } from '../../redact/known.js';
import type { Target } from './stream-sink.js';

export interface Pass {
  stored?: StoredContainer;
  diagnostics: Diagnostic[];
}

/** `write` is told whether it knows a secret that the bundle did not, for then it must clean what is kept, too. */
export function withKnownSecrets(
  target: Target,
  earlier: StoredContainer | undefined,
  write: (knowing: Target, hasNewSecrets: boolean) => Pass,
): Pass {
  const { redactor: rules, store } = target;
  if (!rules) return write(target, false);
  const earlierMarkers = new Set(earlier && markersOf(earlier, store, rules.ruleIds));
  const values = new Map<string, string>();

  for (let markers: string[] = [], isFirst = true; ; isFirst = false) {
    const redactor = rules.knowing({ values: [...values.values()], markers });
    const hasNewSecrets = [...values.keys()].some((marker) => !earlierMarkers.has(marker));
    const { stored, diagnostics } = write({ ...target, redactor }, hasNewSecrets || (!isFirst && !earlier?.markers));
    if (!stored) return { diagnostics };

    const news = [...redactor.found].filter(([marker]) => !values.has(marker));
    for (const [marker, value] of news) values.set(marker, value);
    markers = [...earlierMarkers].filter((marker) => !values.has(marker));
    const newValues = news.map(([, value]) => value);
    if ((isFirst && markers.length > 0) || (news.length > 0 && mayHold(stored, store, newValues))) continue;
    const all = [...values.keys(), ...markers].sort();
    return { stored: { ...stored, markers: all.length > 0 ? all : undefined }, diagnostics };
  }
}

/** An entry from before the present rules may not list its markers. */
function markersOf(container: StoredContainer, store: Store, ruleIds: readonly string[]): string[] {
  if (container.markers || container.rules.includes(ruleIds[0] ?? '')) return container.markers ?? [];
  return pathsOf(container).flatMap((path) => scan(store, path, (chunks) => [...markersIn(chunks)]) ?? []);
}

const mayHold = (stored: StoredContainer, store: Store, values: readonly string[]): boolean =>
  mayHoldKnown([Buffer.from(JSON.stringify(stored))], values) ||
  pathsOf(stored).some((path) => scan(store, path, (chunks) => mayHoldKnown(chunks, values)));

/** Nothing for a file that is missing, which `refreshContainer` and `validate` report. */
function scan<T>(store: Store, path: string, look: (chunks: Iterable<Buffer>) => T): T | undefined {
  try {
    using file = new InputFile(store.locate(path));
    return look(file.chunks());
  } catch (error) {
    if (isFileFault(error)) return undefined;
    throw error;
  }
}
