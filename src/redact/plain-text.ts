// The secrets of a file that is compared with redacted records, and then shown line by line.
import { MARKER, MARKER_START } from './marker.js';
import type { Redactor } from './redactor.js';

/** With `keepLines`, each line of a secret that has several gets the marker, so that the line numbers hold. */
export function redactPlain(text: string, redactor: Redactor, { keepLines = false } = {}): string {
  let [result, from] = ['', 0];
  for (const { start, end, marker } of redactor.secretsIn(text)) {
    result += text.slice(from, start) + (keepLines ? text.slice(start, end).replace(/[^\n]+/g, marker) : marker);
    from = end;
  }
  return result + text.slice(from);
}

/** The value of each secret in these texts, by its marker. */
export function secretsByMarker(texts: Iterable<string>, redactor: Redactor): Map<string, string> {
  const values = new Map<string, string>();
  for (const text of texts)
    for (const { start, end, marker } of redactor.secretsIn(text)) values.set(marker, text.slice(start, end));
  return values;
}

/** Puts back those secrets that are at hand anyway. The result is for comparing, and must never be shown or kept. */
export const unredacted = (text: string, values: () => ReadonlyMap<string, string>): string =>
  text.includes(MARKER_START) ? text.replace(MARKER, (marker) => values().get(marker) ?? marker) : text;
