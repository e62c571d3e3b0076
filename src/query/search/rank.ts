// The order of hits, and which of them a limit keeps.
import { compare, groupBy, sum } from '../../base/collections.js';
import type { HitKind } from '../choices.js';
import { turnKey, type Finding, type Hit, type Spread } from './hit.js';

/** What people said counts for more than what scrolled by. */
const WEIGHTS: Record<HitKind, number> = {
  title: 5,
  prompt: 3,
  undelivered: 3,
  reply: 2,
  error: 2,
  summary: 1,
  thinking: 1,
  'tool-input': 1,
  'tool-output': 0.5,
  injected: 0.5,
};

/** BM25's usual constants. */
const [SATURATION, LENGTH_SHARE] = [1.2, 0.75];
/** Lengths count in whole steps, so that a few characters more do not outweigh being recent. */
const [STEP, USUAL_STEPS] = [100, 4];
/** For a turn in which one text has all of several terms. */
const TOGETHER = 1.25;
/** So that one turn does not take all of a limit. */
const FIRST_PER_TURN = 3;

const newerFirst = (a: Hit, b: Hit): number => compare(b.ts ?? '', a.ts ?? '');

export const newestHits = (findings: Finding[], limit: number): Hit[] =>
  findings
    .map(({ hit }) => hit)
    .sort(newerFirst)
    .slice(0, limit);

/** Turns by their BM25F score, then by recency. The hits of a session stand together, at the place of its best turn. */
export function bestHits(findings: Finding[], spreads: Spread[], limit: number): Hit[] {
  const rarities = raritiesOf(spreads);
  const turns = Array.from(groupBy(findings, turnKey).values(), (own) => {
    const said = own.filter(({ isQuoted }) => !isQuoted);
    // A turn that has a term only because it printed another session must not outrank that session.
    const isQuote = said.length < own.length && rarities.some((_, term) => !said.some(({ counts }) => counts[term]));
    return { own, isQuote, score: scoreOf(isQuote ? own : said, rarities), last: own.at(-1)?.hit as Hit };
  }).sort((a, b) => Number(a.isQuote) - Number(b.isQuote) || b.score - a.score || newerFirst(a.last, b.last));

  const ranked = turns.map(({ own }) => mostTellingFirst(own));
  const inTurn = [
    ...ranked.flatMap((own) => own.slice(0, FIRST_PER_TURN)),
    ...ranked.flatMap((own) => own.slice(FIRST_PER_TURN)),
  ];
  const kept = new Set(inTurn.slice(0, limit));
  const hits = turns.flatMap(({ own }) => own.flatMap((finding) => (kept.has(finding) ? finding.hit : [])));
  return [...groupBy(hits, ({ sessionId }) => sessionId).values()].flat();
}

function raritiesOf(spreads: Spread[]): number[] {
  const turns = sum(spreads, (spread) => spread.turns);
  return (spreads[0]?.withTerm ?? []).map((_, term) => {
    const having = sum(spreads, ({ withTerm }) => withTerm[term] ?? 0);
    return Math.log(1 + (Math.max(0, turns - having) + 0.5) / (having + 0.5));
  });
}

const weightOf = ({ hit, length }: Finding): number =>
  WEIGHTS[hit.kind] / (1 - LENGTH_SHARE + (LENGTH_SHARE * Math.ceil(length / STEP)) / USUAL_STEPS);

function scoreOf(turn: Finding[], rarities: number[]): number {
  const score = sum(rarities.entries(), ([term, rarity]) => {
    const frequency = sum(turn, (finding) => weightOf(finding) * (finding.counts[term] ?? 0));
    return (rarity * frequency) / (SATURATION + frequency);
  });
  return turn.some(({ counts }) => counts.length > 1 && counts.every(Boolean)) ? score * TOGETHER : score;
}

/** First the hits that show a term which no better one does. */
function mostTellingFirst(turn: Finding[]): Finding[] {
  const terms = ({ counts }: Finding): number => counts.filter(Boolean).length;
  const ranked = turn.toSorted((a, b) => terms(b) - terms(a) || weightOf(b) - weightOf(a));
  const telling = (ranked[0]?.counts ?? []).flatMap((_, term) => ranked.find(({ counts }) => counts[term]) ?? []);
  return [...new Set([...telling, ...ranked])];
}
