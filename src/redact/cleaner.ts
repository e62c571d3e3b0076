// Redaction as a reader of lines sees it.
import type { Redaction } from '../asr/model.js';
import { unlessEmpty } from '../base/json.js';

/** Returns nothing when nothing changes. `text` is the bytes decoded, if the caller has that already. */
export type Cleaner = (bytes: Buffer, text?: string) => { bytes: Buffer; redaction?: Redaction } | undefined;

export function cleanText(text: string | undefined, clean: Cleaner | undefined): string | undefined {
  const cleaned = text === undefined ? undefined : clean?.(Buffer.from(JSON.stringify(text)));
  return cleaned ? (JSON.parse(cleaned.bytes.toString()) as string) : text;
}

export function mergeRedactions(earlier: Redaction | undefined, later: Redaction | undefined): Redaction | undefined {
  if (!earlier || !later) return earlier ?? later;
  const secrets = { ...earlier.secrets };
  for (const [kind, count] of Object.entries(later.secrets)) secrets[kind] = (secrets[kind] ?? 0) + count;
  const kinds = unlessEmpty({ ...later.kinds, ...earlier.kinds });
  return { secrets, signatures: earlier.signatures + later.signatures, ...(kinds && { kinds }) };
}
