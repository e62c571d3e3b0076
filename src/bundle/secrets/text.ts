// Secrets in decoded text.
import { newCounts, type Counts } from '../../base/collections.js';
import { sha256 } from '../../base/input-file.js';
import { assignment } from './assignments.js';
import type { Hit, Rule } from './rule.js';
import { TOKEN_HINT_ENDS, TOKEN_RULES } from './tokens.js';

/** Raise it when a built-in rule changes, so that existing bundles are cleaned again. */
export const RULES_VERSION = 1;

const RULES: Rule[] = [...TOKEN_RULES, assignment];

/** Looking back from a rare last character is several times faster than trying each hint at each position. */
function endingIn(last: string): string {
  const hints = TOKEN_RULES.map(({ hint }) => hint.source).filter((source) => source.includes(last));
  return `[${last}](?<=${hints.join('|')})`;
}

export const HINTS = new RegExp([...TOKEN_HINT_ENDS.map(endingIn), `[=:](?<=${assignment.hint.source})`].join('|'));

export const MARKER = /\[REDACTED:[0-9a-f]{8}\]/g;

/** Made from the secret alone, so that it is the same whichever rule finds the secret, in every run. */
const markerFor = (secret: string): string => `[REDACTED:${sha256(`kimi-asr marker\n${secret}`).slice(0, 8)}]`;

export interface Tally {
  secrets: Counts;
  signatures: number;
}

export const newTally = (): Tally => ({ secrets: newCounts(), signatures: 0 });

export function builtInHits(text: string): Hit[] {
  return HINTS.test(text) ? RULES.flatMap((rule) => [...rule.find(text)]) : [];
}

export function customHits(text: string, patterns: readonly RegExp[]): Hit[] {
  return patterns.flatMap((pattern) =>
    Array.from(text.matchAll(pattern), ({ 0: found, index }) => ({
      start: index,
      end: index + found.length,
      kind: 'custom',
    })),
  );
}

/** In order, with overlapping hits joined, and without the markers of an earlier run. */
export function settle(text: string, hits: Hit[]): Hit[] {
  const joined: Hit[] = [];
  for (const hit of hits.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = joined.at(-1);
    if (!last || hit.start >= last.end) joined.push({ ...hit });
    else if (hit.end > last.end) Object.assign(last, { end: hit.end, identity: undefined });
  }
  const markers = joined.length > 0 ? [...text.matchAll(MARKER)] : [];
  let next = 0;
  return joined.flatMap((hit) => {
    const pieces: Hit[] = [];
    for (let { start } = hit; start < hit.end;) {
      let marker = markers[next];
      while (marker && marker.index + marker[0].length <= start) marker = markers[++next];
      const end = Math.min(hit.end, marker?.index ?? Infinity);
      if (end > start) pieces.push({ ...hit, start, end });
      start = marker ? marker.index + marker[0].length : hit.end;
    }
    return pieces;
  });
}

export function replaceHits(text: string, settled: readonly Hit[], tally: Tally): string {
  let [result, from] = ['', 0];
  for (const { start, end, kind, identity } of settled) {
    result += text.slice(from, start) + markerFor(identity ?? text.slice(start, end));
    tally.secrets[kind] = (tally.secrets[kind] ?? 0) + 1;
    from = end;
  }
  return from === 0 ? text : result + text.slice(from);
}
