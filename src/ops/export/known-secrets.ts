// A secret that one line gives away is taken out of the whole session. Few sessions have one that also stands bare,
// so a session is written first, and written again only if the result shows the need.
import { blobPath, blobsOf, streamsOf, type StoredContainer } from '../../archive/manifest.js';
import type { Store } from '../../archive/store.js';
import { isFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { InputFile } from '../../base/input-file.js';
import { markersIn, mayHoldKnown } from '../../redact/known.js';
import { isCustomRule } from '../../redact/rule.js';
import type { SessionSecrets } from './resumption.js';
import type { Target } from './stream-sink.js';

export interface Pass {
  stored?: StoredContainer;
  /** The markers that the source itself holds, as a restored session does. */
  markersMet: Iterable<string>;
  /** How many streams went on from a checkpoint. */
  resumed: number;
  diagnostics: Diagnostic[];
}

export interface PassKind {
  /** It knows what the last export knew and no more, so whatever that one wrote may be used again. */
  isFirst: boolean;
  /** It knows a secret that the bundle did not, so it must also clean what is merely kept. */
  hasNewSecrets: boolean;
}

/** `saved` holds the values that checkpoints have kept, of which the first pass would not come across some. */
export function withKnownSecrets(
  target: Target,
  earlier: StoredContainer | undefined,
  saved: ReadonlyMap<string, string> | undefined,
  write: (knowing: Target, kind: PassKind) => Pass,
): Pass & SessionSecrets {
  const { redactor: rules, store } = target;
  const values = new Map(saved);
  if (!rules) return { ...write(target, { isFirst: true, hasNewSecrets: false }), values, markers: [] };
  const listed = new Set(earlier?.markers);
  const known = new Set(earlier && markersOf(earlier, store));
  const valueless = (): string[] => [...known].filter((marker) => !values.has(marker));

  // Looking for markers is slow, and most often needless: the pass finds their values by itself.
  for (let sought = saved ? valueless() : [], isFirst = true; ; sought = valueless(), isFirst = false) {
    const redactor = rules.knowing({ values: [...values.values()], markers: sought });
    const hasNewSecrets = [...values.keys(), ...sought].some((marker) => !listed.has(marker));
    const pass = write({ ...target, redactor }, { isFirst, hasNewSecrets });
    if (!pass.stored) return { ...pass, values, markers: [] };

    const news = [...redactor.found].filter(([marker]) => !values.has(marker));
    for (const [marker, value] of news) values.set(marker, value);
    for (const marker of pass.markersMet) known.add(marker);
    if (valueless().some((marker) => !sought.includes(marker))) continue;
    if (news.length > 0 && mayHold(pass.stored, store, [...new Map(news).values()])) continue;
    const markers = [...values.keys(), ...valueless()].sort();
    return { ...pass, stored: { ...pass.stored, markers: markers.length > 0 ? markers : undefined }, values, markers };
  }
}

/** An entry of layout 1 does not list its markers, nor may one that was pieced together. */
function markersOf(container: StoredContainer, store: Store): string[] {
  const isListed = container.build !== undefined && container.rules.some((rule) => !isCustomRule(rule));
  if (isListed) return container.markers ?? [];
  return [container.markers ?? [], ...scan(container, store, (chunks) => [...markersIn(chunks)])].flat();
}

function mayHold(stored: StoredContainer, store: Store, values: readonly string[]): boolean {
  for (const holds of scan(stored, store, (chunks) => mayHoldKnown(chunks, values))) if (holds) return true;
  return mayHoldKnown([Buffer.from(JSON.stringify(stored))], values);
}

/** Looks at the text of each stream and blob. One that cannot be read is for `refreshContainer` to report. */
function* scan<T>(container: StoredContainer, store: Store, look: (chunks: Iterable<Buffer>) => T): Generator<T> {
  const openers = [
    ...streamsOf(container).map(
      ({ path }) =>
        () =>
          openLines(store.locate(path)),
    ),
    ...blobsOf(container).map((blob) => () => new InputFile(store.locate(blobPath(blob)))),
  ];
  for (const open of openers) {
    try {
      using file = open();
      yield look(file.chunks());
    } catch (error) {
      if (!isFileFault(error)) throw error;
    }
  }
}
