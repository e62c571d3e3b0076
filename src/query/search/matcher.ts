// Finds a query's terms in one text.
import { withoutColours } from '../../base/colour-codes.js';
import { MARKER, MARKER_LENGTH, MARKER_START } from '../../redact/marker.js';
import type { Hit } from './hit.js';
import { patternOf, type Query, type Term } from './pattern.js';

type Span = Hit['match'];

export interface Matches {
  /** As it is shown. */
  text: string;
  /** By term. */
  spans: Span[][];
}

export class Matcher {
  /** The markers that stood in the matches. */
  readonly markers = new Set<string>();
  readonly #patterns: { term: Term; pattern: RegExp }[];

  constructor(query: Query) {
    this.#patterns = query.terms.map((term) => ({ term, pattern: patternOf(term) }));
  }

  match(recorded: string): Matches {
    const text = withoutColours(recorded);
    return { text, spans: this.#patterns.map(({ term, pattern }) => this.#spansOf(term, pattern, text)) };
  }

  #spansOf(term: Term, pattern: RegExp, text: string): Span[] {
    if (text.search(pattern) < 0) return [];
    const found = Array.from(text.matchAll(pattern), ({ 0: match, index }) => ({
      start: index,
      end: index + match.length,
    }));
    if (!text.includes(MARKER_START)) return found;
    // A marker's digits are no part of what was said.
    const real = term.regex || /REDACTED/i.test(term.text) ? found : found.filter((span) => !cutsMarker(text, span));
    for (const { start, end } of real)
      for (const marker of text.slice(start, end).match(MARKER) ?? []) this.markers.add(marker);
    return real;
  }
}

export const termsIn = ({ spans }: Matches): number => spans.filter((ofTerm) => ofTerm.length > 0).length;

/** Whether a match begins or ends inside a marker. */
const cutsMarker = (text: string, { start, end }: Span): boolean =>
  [start, end].some(
    (at) => text.slice(Math.max(0, at - MARKER_LENGTH + 1), at + MARKER_LENGTH - 1).search(MARKER) >= 0,
  );

const CONTEXT = 60;
const MOST_TRIED = 50;

/** One line around the first of the matches that have the most terms just after them. */
export function snippetOf({ text, spans }: Matches): Pick<Hit, 'snippet' | 'match'> {
  const tried = spans.map((ofTerm) => ofTerm.slice(0, MOST_TRIED));
  const company = ({ start, end }: Span): number =>
    tried.filter((ofTerm) => ofTerm.some((other) => other.start >= start && other.end <= end + CONTEXT)).length;
  const isBetter = (span: Span, best: Span): boolean => (company(span) - company(best) || best.start - span.start) > 0;
  const { start, end } = tried.flat().reduce((best, span) => (isBetter(span, best) ? span : best));

  const flat = (from: number, to: number): string =>
    text
      .slice(Math.max(0, from), to)
      .replace(/\s+/g, ' ')
      .replace(/^\p{Cs}|\p{Cs}$/gu, '');
  const stop = Math.min(end, start + 4 * CONTEXT);
  const [before, match] = [
    `${start > CONTEXT ? '…' : ''}${flat(start - CONTEXT, start).trimStart()}`,
    flat(start, stop),
  ];
  const reach = stop + (match === '' ? 2 : 1) * CONTEXT;
  return {
    snippet: `${before}${match}${flat(stop, reach).trimEnd()}${reach < text.length ? '…' : ''}`,
    match: { start: before.length, end: before.length + match.length },
  };
}
