// Whether one value is another with its secrets replaced by markers, and its signatures taken out.
import { isObject, type Json } from '../../base/json.js';
import { parseJson } from '../../base/json-scan.js';
import { MARKER } from '../../redact/marker.js';
import { isSignatureKey } from './vocabulary.js';

export function isRedactionOf(kept: Json | undefined, original: Json | undefined): boolean {
  if (typeof kept === 'string' && typeof original === 'string') return kept === original || textAgrees(kept, original);
  if (Array.isArray(kept) && Array.isArray(original)) {
    return kept.length === original.length && kept.every((item, index) => isRedactionOf(item, original[index]));
  }
  if (!isObject(kept) || !isObject(original)) return kept === original;
  // A redacted key is a new key, so those are paired by their order.
  const [added, lost] = [
    Object.keys(kept).filter((key) => !Object.hasOwn(original, key)),
    Object.keys(original).filter((key) => !Object.hasOwn(kept, key)),
  ];
  const renamed = lost.filter((key) => !isSignatureKey(key, () => Object.keys(original)));
  const originalKey = (key: string): string =>
    Object.hasOwn(original, key) ? key : (renamed[added.indexOf(key)] ?? '');
  return (
    added.length === renamed.length &&
    Object.keys(kept).every(
      (key) => isRedactionOf(key, originalKey(key)) && isRedactionOf(kept[key], original[originalKey(key)]),
    )
  );
}

function textAgrees(kept: string, original: string): boolean {
  const [head = '', ...rest] = kept.split(MARKER);
  const tail = rest.pop();
  let at = original.startsWith(head) ? head.length : -1;
  for (const piece of rest) {
    const found = at < 0 ? -1 : original.indexOf(piece, at);
    at = found < 0 ? -1 : found + piece.length;
  }
  if (tail !== undefined && at >= 0 && at <= original.length - tail.length && original.endsWith(tail)) return true;
  // JSON inside a string may have been escaped anew around its marker.
  const inner = parseJson(Buffer.from(original)).value;
  return typeof inner === 'object' && isRedactionOf(parseJson(Buffer.from(kept)).value, inner);
}
