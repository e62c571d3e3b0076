// Secrets in decoded text.
import { groupBy, newCounts, type Counts } from '../base/collections.js';
import { assignment } from './assignments.js';
import { MARKER, MARKER_LENGTH, MARKER_START } from './marker.js';
import type { Hit, Rule } from './rule.js';
import { TOKEN_HINT_ENDS, TOKEN_RULES } from './tokens.js';
import type { Span } from './words.js';

const RULES: Rule[] = [...TOKEN_RULES, assignment];

/** Looking back from a rare last character is several times faster than trying each hint at each position. */
function endingIn({ last, guard }: (typeof TOKEN_HINT_ENDS)[number]): string {
  const hints = [...new Set(TOKEN_RULES.map(({ hint }) => hint.source))].map((source) => {
    const at = `${source}(?=`.indexOf('(?=');
    return { behind: source.slice(0, at), ahead: source.slice(at) };
  });
  // Inside the lookbehind, a lookahead would be tried first, and so each time.
  const byAhead = groupBy(
    hints.filter(({ behind }) => behind.includes(last)),
    ({ ahead }) => ahead,
  );
  const choices = [...byAhead].map(([ahead, group]) => `(?<=${group.map(({ behind }) => behind).join('|')})${ahead}`);
  return `[${last}]${guard?.source ?? ''}(?:${choices.join('|')})`;
}

export const HINTS = new RegExp([...TOKEN_HINT_ENDS.map(endingIn), `[=:](?<=${assignment.hint.source})`].join('|'));

export const CLUES = RULES.flatMap(({ clues }) => clues);

export interface Tally {
  secrets: Counts;
  signatures: number;
  /** The kind of each marker that a built-in rule made. */
  kinds: Record<string, string>;
}

export const newTally = (): Tally => ({ secrets: newCounts(), signatures: 0, kinds: {} });

export function builtInHits(text: string): Hit[] {
  return HINTS.test(text) ? RULES.flatMap((rule) => [...rule.find(text)]) : [];
}

export const CUSTOM_KIND = 'custom';

export function customHits(text: string, patterns: readonly RegExp[]): Hit[] {
  return patterns.flatMap((pattern) =>
    Array.from(text.matchAll(pattern), ({ 0: found, index }) => ({
      start: index,
      end: index + found.length,
      kind: CUSTOM_KIND,
    })),
  );
}

/** In order, with overlapping hits joined, and without the markers of an earlier run. */
export function settle(text: string, hits: Hit[]): Hit[] {
  const joined: Hit[] = [];
  for (const hit of hits.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (hit.end === hit.start) continue;
    const last = joined.at(-1);
    if (!last || hit.start >= last.end) joined.push({ ...hit });
    else if (hit.end > last.end) Object.assign(last, { end: hit.end, identity: undefined });
  }
  const markers = joined.length > 0 && text.includes(MARKER_START) ? [...text.matchAll(MARKER)] : [];
  if (markers.length === 0) return joined;
  const spans = markers.map(({ index }) => ({ start: index, end: index + MARKER_LENGTH }));
  return without(joined, spans);
}

/** What is left of settled hits outside some spans, which are in order too. */
export function without(hits: readonly Hit[], spans: readonly Span[]): Hit[] {
  const pieces: Hit[] = [];
  let next = 0;
  for (const hit of hits) {
    for (let { start } = hit; start < hit.end;) {
      let span = spans[next];
      while (span && span.end <= start) span = spans[++next];
      const end = Math.min(hit.end, span?.start ?? Infinity);
      if (end > start) pieces.push({ ...hit, start, end });
      start = span?.end ?? hit.end;
    }
  }
  return pieces;
}
