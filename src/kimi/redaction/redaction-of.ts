// Whether one value is another with its secrets replaced by markers, and its signatures taken out.
// A marker matches any text, so this needs no key, and holds whatever the redactor knew.
import { isObject, type Json } from '../../base/json.js';
import { parseJson } from '../../base/json-scan.js';
import { withoutBom } from '../../base/input-file.js';
import { unescaped } from '../../redact/escapes.js';
import { NOTHING_KNOWN } from '../../redact/known.js';
import { MARKER, narrowed } from '../../redact/marker.js';
import { kimiRedactor } from './redactor.js';
import { isSignatureKey } from './vocabulary.js';

/** Is told what stands in each marker's place. */
export type OnHidden = (marker: string, text: string) => void;

export function isRedactionOf(kept: Json | undefined, original: Json | undefined, onHidden?: OnHidden): boolean {
  if (typeof kept === 'string' && typeof original === 'string')
    return kept === original || innerJsonAgrees(kept, original, onHidden) || textAgrees(kept, original, onHidden);
  if (Array.isArray(kept) && Array.isArray(original))
    return kept.length === original.length && kept.every((item, at) => isRedactionOf(item, original[at], onHidden));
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
      (key) =>
        isRedactionOf(key, originalKey(key), onHidden) &&
        isRedactionOf(kept[key], original[originalKey(key)], onHidden),
    )
  );
}

/** The same for a line or a file, which need not be JSON. */
export function bytesAreRedactionOf(kept: Buffer, original: Buffer, onHidden?: OnHidden): boolean {
  if (kept.equals(original)) return true;
  const [keptJson, json] = [kept, original].map((bytes) => parseJson(withoutBom(bytes)).value);
  if (typeof json === 'object' && isRedactionOf(keptJson, json, onHidden)) return true;
  if (textAgrees(narrowed(kept.toString()), narrowed(original.toString()), onHidden)) return true;
  // Torn JSON has lost its signatures too, and a string of it that had a secret was escaped anew.
  const unsigned = kimiRedactor(NOTHING_KNOWN).clean(original)?.bytes ?? original;
  const [keptText = '', text = ''] = [kept, unsigned].map((bytes) => unescaped(bytes.toString()).replaceAll('\\', ''));
  return json === undefined && textAgrees(keptText, text, onHidden);
}

/** JSON inside a string may have been escaped anew around its marker. */
function innerJsonAgrees(kept: string, original: string, onHidden?: OnHidden): boolean {
  const inner = /^\s*[{[]/.test(original) ? parseJson(Buffer.from(original)).value : undefined;
  return typeof inner === 'object' && isRedactionOf(parseJson(Buffer.from(kept)).value, inner, onHidden);
}

function textAgrees(kept: string, original: string, onHidden?: OnHidden): boolean {
  const [head = '', ...pieces] = kept.split(MARKER);
  if (pieces.length === 0 || !original.startsWith(head)) return kept === original;
  const hidden: string[] = [];
  let from = head.length;
  for (const [index, piece] of pieces.entries()) {
    const at = index < pieces.length - 1 ? original.indexOf(piece, from) : original.length - piece.length;
    if (at < from || !original.startsWith(piece, at)) return false;
    hidden.push(original.slice(from, at));
    from = at + piece.length;
  }
  for (const [index, marker] of (onHidden ? (kept.match(MARKER) ?? []) : []).entries())
    onHidden?.(marker, hidden[index] ?? '');
  return true;
}
