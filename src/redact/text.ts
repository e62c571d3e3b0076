// Secrets in decoded text.
import { newCounts, type Counts } from '../base/collections.js';
import { ANY_COLOUR_CODE } from '../base/colour-codes.js';
import { ASSIGNMENT_RULES } from './assignments.js';
import { ClueSearch } from './clues.js';
import { COMMAND_RULES } from './commands.js';
import { CONNECTION_RULES } from './connections.js';
import { COLOUR_CLUES, hitsUnderColours } from './escapes.js';
import { MARKER, MARKER_LENGTH, MARKER_START } from './marker.js';
import type { Hit, Rule } from './rule.js';
import { SENTENCE_RULES } from './sentences.js';
import { TOKEN_RULES } from './tokens.js';
import { WEB_RULES } from './web.js';
import type { Span } from './words.js';

/** Earlier rules name a secret that several find. */
const RULES: Rule[] = [
  ...TOKEN_RULES,
  ...WEB_RULES,
  ...CONNECTION_RULES,
  ...ASSIGNMENT_RULES,
  ...COMMAND_RULES,
  ...SENTENCE_RULES,
];

/** One of these is in every line in which a built-in rule can hit. */
export const CLUES = [...RULES.flatMap(({ clues }) => clues), ...COLOUR_CLUES];

let clueSearch: ClueSearch | undefined;

/** Only the rules whose clues a text holds are run on it, so a rule costs next to nothing elsewhere. */
const rulesFor = (text: string): readonly Rule[] =>
  (clueSearch ??= new ClueSearch(...RULES.map(({ clues }) => clues))).select(RULES, text);

const SHORTEST_MATCH = 6;

export interface Tally {
  secrets: Counts;
  signatures: number;
  /** The kind of each marker that a built-in rule made. */
  kinds: Record<string, string>;
}

export const newTally = (): Tally => ({ secrets: newCounts(), signatures: 0, kinds: {} });

export function builtInHits(text: string): Hit[] {
  if (text.length < SHORTEST_MATCH) return [];
  return hitsUnderColours(text, (plain) => rulesFor(plain).flatMap((rule) => [...rule.find(plain)]));
}

/** Whether the text has the start of a token, such as `ghp_`. */
export const hasTokenPrefix = (text: string): boolean =>
  TOKEN_RULES.some(({ clues }) =>
    clues.some((clue) => clue.role === 'prefix' && text.split(/[^\w.-]/).some((word) => word.startsWith(clue.text))),
  );

export const CUSTOM_KIND = 'custom';

export function customHits(text: string, patterns: readonly RegExp[]): Hit[] {
  const find = (searched: string): Hit[] =>
    patterns.flatMap((pattern) =>
      Array.from(searched.matchAll(pattern), ({ 0: found, index }) => ({
        start: index,
        end: index + found.length,
        kind: CUSTOM_KIND,
      })).filter(({ start, end }) => end > start),
    );
  if (patterns.length === 0) return [];
  const hits = hitsUnderColours(text, find);
  // A person's rule may also spell out a colour code.
  return text.search(ANY_COLOUR_CODE) < 0 ? hits : hits.concat(find(text));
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
