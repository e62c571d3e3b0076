// All that a run hides beyond the built-in rules. It is plain data, so that a worker can be handed it.
import { isDeepStrictEqual } from 'node:util';
import { UsageError } from '../base/diagnostics.js';
import { sha256 } from '../base/input-file.js';
import { keyedDigest } from '../base/private-key.js';
import { RULES_BUILD } from '../base/version.js';
import { markerOfFingerprint } from './fingerprint.js';
import { parseMarker } from './marker.js';
import { keyedMarker } from './marking.js';
import { compileRule } from './rule.js';

export interface RedactOptions {
  /** Further secrets, as regular expressions. The built-in rules always apply. */
  redact?: readonly string[];
  /** The markers of false hits, whole or by their eight digits. Their text is left in, or put back. */
  notSecret?: readonly string[];
}

export interface Known {
  /** The person's own rules. */
  patterns: readonly string[];
  /** The markers of values that are no secret. */
  exempt: readonly string[];
  /** Values that are replaced wherever they stand. */
  fingerprints: readonly string[];
  /** Further values, of which nothing is left but the marker. */
  markers: readonly string[];
  /** By session, the markers that stand in its own text, as in a restored one. They count for that session only. */
  markersIn?: Readonly<Record<string, readonly string[]>>;
  /** What takes the place of some markers that are met: the text of a false hit, or a keyed marker for a public one. */
  swaps: Readonly<Record<string, string>>;
}

export const NOTHING_KNOWN: Known = { patterns: [], exempt: [], fingerprints: [], markers: [], swaps: {} };

/** What the options alone say. Throws `UsageError` for a bad rule or marker. */
export function rulesOf({ redact = [], notSecret = [] }: RedactOptions): Known {
  redact.forEach(compileRule);
  const named = notSecret.map((text, index) => {
    const marker = parseMarker(text);
    // The text may be the value itself, so the message does not repeat it.
    if (marker === undefined) throw new UsageError(`not_secret entry ${index + 1} is not a marker, such as 7c92c81e`);
    return marker;
  });
  // The marker may have been copied from what a release before 0.3.0 wrote.
  return { ...NOTHING_KNOWN, patterns: redact, exempt: [...new Set([...named, ...named.map(keyedMarker)])].sort() };
}

/** With these values too, less those that are exempt. A marker that has a fingerprint needs no search of its own. */
export function knowing(known: Known, fingerprints: Iterable<string>, markers: Iterable<string> = []): Known {
  const covered = new Set(known.exempt);
  const all = [...new Set([...known.fingerprints, ...fingerprints])]
    .filter((fingerprint) => !covered.has(markerOfFingerprint(fingerprint)))
    .sort();
  for (const fingerprint of all) covered.add(markerOfFingerprint(fingerprint));
  const others = new Set([...known.markers, ...markers]);
  const swaps = { ...known.swaps };
  for (const marker of others) {
    const keyed = keyedMarker(marker);
    // A public marker of a value that has a keyed one is from an old bundle, and would test guesses.
    const isPublic = !known.exempt.includes(marker) && (covered.has(keyed) || others.has(keyed));
    if (isPublic) swaps[marker] ??= keyed;
    if (isPublic || covered.has(marker)) others.delete(marker);
  }
  // The same lists keep the searches that were set up for them.
  const unlessSame = (old: readonly string[], now: string[]): readonly string[] =>
    isDeepStrictEqual(old, now) ? old : now;
  return {
    ...known,
    fingerprints: unlessSame(known.fingerprints, all),
    markers: unlessSame(known.markers, [...others].sort()),
    swaps,
  };
}

export function forSession(known: Known, nativeId: string): Known {
  const own = known.markersIn && Object.hasOwn(known.markersIn, nativeId) ? known.markersIn[nativeId] : undefined;
  return own ? knowing(known, [], own) : known;
}

/** Changes with the values that are known. */
export const versionOf = ({ fingerprints, markers, swaps, exempt }: Known): string =>
  sha256(JSON.stringify([fingerprints, markers, Object.keys(swaps), exempt])).slice(0, 16);

const CUSTOM = 'custom:';

/** Names each rule without giving it away: a person's pattern may be the secret itself. The built-in ones come first. */
export function ruleIdsOf(patterns: readonly string[]): string[] {
  const custom = patterns.map((pattern) => keyedRule(CUSTOM + sha256(`kimi-asr rule\n${pattern}`).slice(0, 16)));
  return [`built-in:${RULES_BUILD}`, ...[...new Set(custom)].sort()];
}

export const isCustomRule = (ruleId: string): boolean => ruleId.startsWith(CUSTOM);

/** Names the key too, since only IDs of one key can be compared. Layouts 1 and 2 have the digest as it is. */
export const keyedRule = (ruleId: string): string =>
  /^custom:[0-9a-f]+$/.test(ruleId)
    ? `${CUSTOM}${keyedDigest('key', '').slice(0, 8)}:${keyedDigest('rule', ruleId).slice(0, 16)}`
    : ruleId;

/** Whether `given` lacks one of the person's own rules in `applied`. Of rules under another key, only the number tells. */
export function lacksRuleOf(applied: readonly string[], given: readonly string[]): boolean {
  const [theirs, ours] = [applied.filter(isCustomRule).map(keyedRule), given.filter(isCustomRule)];
  const keyOf = (ruleId: string): string | undefined => ruleId.split(':')[1];
  const ownKey = keyOf(keyedRule(`${CUSTOM}0`));
  return theirs.some((rule) =>
    keyOf(rule) === ownKey
      ? !ours.includes(rule)
      : theirs.filter((other) => keyOf(other) === keyOf(rule)).length > ours.length,
  );
}
