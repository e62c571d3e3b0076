// Which rule a marker came from.
import { compare } from '../base/collections.js';
import type { MarkedText } from '../catalog/marked-text.js';
import { KNOWN_KIND } from '../redact/fingerprint.js';
import { CUSTOM_KIND } from '../redact/text.js';

export const UNKNOWN_KIND = 'unknown';

/** By marker, as far as the text proves them. */
export function kindsIn({ markers, removal }: MarkedText): Map<string, string> {
  const kinds = new Map(Object.entries(removal?.kinds ?? {}));
  const named = new Set(kinds.values());
  const counted = Object.keys(removal?.secrets ?? {}).filter((kind) => !named.has(kind));
  const others = [...markers].filter((marker) => !kinds.has(marker));
  // The first release only counted by kind, in the order in which it met them.
  for (const [index, marker] of others.entries()) {
    const kind = counted.length === 1 ? counted[0] : counted.length === others.length ? counted[index] : undefined;
    const told = kind ?? (counted.every(isPersonal) ? counted.find((one) => one === CUSTOM_KIND) : undefined);
    if (told !== undefined && told !== KNOWN_KIND) kinds.set(marker, told);
  }
  return kinds;
}

const isPersonal = (kind: string): boolean => kind === CUSTOM_KIND || kind === KNOWN_KIND;

/** From the least telling. A kind that names the issuer beats them all. */
const VAGUE = [UNKNOWN_KIND, CUSTOM_KIND, 'assignment', 'authorization'];
const rankOf = (kind: string): number => (VAGUE.includes(kind) ? VAGUE.indexOf(kind) : VAGUE.length);

/** Several rules can find one secret. */
export const moreTelling = (a: string, b: string): string => ((rankOf(b) - rankOf(a) || compare(a, b)) > 0 ? b : a);

/** Whether a rule of a release before 0.3.0 knew the value by its shape. A person may have chosen any other. */
export const isRandomKind = (kind: string | undefined): boolean => /-(?:key|token)$|^jwt$/.test(kind ?? '');
