// Kimi keeps the start of the first prompt as the title, and that of the last as `lastPrompt`. It may cut a secret in two.
import type { RawLine } from '../../base/input-file.js';
import { asString, isObject, tryParse, type Json, type JsonObject } from '../../base/json.js';
import { mergeRedactions, type Cleaner } from '../../redact/cleaner.js';
import { KNOWN_KIND } from '../../redact/fingerprint.js';
import { hideCutSecret } from '../../redact/cut-text.js';
import { MARKER_START } from '../../redact/marker.js';

/** Kimi cuts these at 200 and 4,000 characters. Markers may have made them shorter. */
const SHORTEST_CUT = { title: 120, lastPrompt: 3000 };

const stringsIn = (value: Json | undefined): string[] =>
  typeof value === 'string'
    ? [value]
    : Array.isArray(value) || isObject(value)
      ? Object.values(value).flatMap(stringsIn)
      : [];

/** For a state that has been cleaned, and the lines of `main`. Returns the fields that have to change. */
function hideCutSecrets(state: JsonObject, lines: () => Iterable<RawLine>, clean: Cleaner): JsonObject {
  const changed: JsonObject = {};
  for (const [field, shortest] of Object.entries(SHORTEST_CUT)) {
    const text = asString(state[field]) ?? '';
    if (text.length < shortest) continue;
    // The prompt is known by its longest words, which JSON spells as they are.
    const words = text.split(/[\s"\\]|\[REDACTED\S*|\S*$/i).sort((a, b) => b.length - a.length);
    const needles = words.slice(0, 3).map((word) => Buffer.from(word));
    for (const { bytes } of lines()) {
      if (!needles.every((needle) => bytes.includes(needle)) || !/prompt"|"user"/.test(bytes.toString())) continue;
      const line = (clean(bytes)?.bytes ?? bytes).toString();
      const hidden = line.includes(MARKER_START) ? stringsIn(tryParse(line)).reduce(hideCutSecret, text) : text;
      if (hidden !== text) changed[field] = hidden;
      if (hidden !== text || (field === 'title' && line.includes('"turn.prompt"'))) break;
    }
  }
  return changed;
}

/** A cleaner for the container's state, which also hides the cut secrets. */
export const stateCleaner = (clean: Cleaner, lines: () => Iterable<RawLine>): Cleaner =>
  function cleanState(bytes) {
    const cleaned = clean(bytes);
    const state = tryParse((cleaned?.bytes ?? bytes).toString());
    const changed = isObject(state) ? hideCutSecrets(state, lines, clean) : {};
    const count = Object.keys(changed).length;
    if (count === 0) return cleaned;
    const redaction = mergeRedactions(cleaned?.redaction, { secrets: { [KNOWN_KIND]: count }, signatures: 0 });
    return { bytes: Buffer.from(JSON.stringify({ ...(state as JsonObject), ...changed })), redaction };
  };
