// Secrets in JSON text, sound or torn. Each string is decoded and matched by itself, and
// only a string that changes is written again: the rest of the line keeps its bytes.
import { tryParse, type Json } from '../base/json.js';
import { nextQuote } from '../base/json-scan.js';
import { memberHits } from './assignments.js';
import { unescaped } from './escapes.js';
import type { Finder } from './finder.js';
import type { Grammar, Place, Zone } from './grammar.js';
import { HIDDEN_DIGEST } from './marker.js';
import { placesOf } from './places.js';
import type { Hit } from './rule.js';
import { builtInHits, settle, without, type Tally } from './text.js';

/** Of JSON in a string in JSON. Past this it is matched as plain text. */
const MOST_LAYERS = 6;

interface Job {
  grammar: Grammar;
  finder: Finder;
  tally: Tally;
  layers: number;
}

export function redactJson(text: string, grammar: Grammar, finder: Finder, tally: Tally): string {
  const job = { grammar, finder, tally, layers: MOST_LAYERS };
  const value = finder.isPersonal ? tryParse(text) : undefined;
  if (value !== undefined || !finder.isPersonal) return redactPieces(text, job, value);

  // The records that were appended after a tear are still read, so their structure must stay.
  const bytes = Buffer.from(text);
  let [result, from] = ['', 0];
  for (const { start, end, record } of grammar.salvage(bytes)) {
    result += redactPieces(bytes.toString('utf8', from, start), job);
    result += redactPieces(bytes.toString('utf8', start, end), job, record);
    from = end;
  }
  return result + redactPieces(bytes.toString('utf8', from), job);
}

/** `value` is the parsed text, where that is sound. */
function redactPieces(text: string, job: Job, value?: Json, zone?: Zone): string {
  const { grammar, finder, tally } = job;
  // In sound JSON the odd pieces are the strings. After a tear either kind may be, so both are looked at.
  const pieces = splitAtQuotes(text);
  const places = value !== undefined && finder.isPersonal ? placesOf(grammar, pieces, decode, value, zone) : undefined;
  const siblingsOf = siblingsIn(pieces, grammar);
  const out = [...pieces];
  const signatures: number[] = [];
  let sound = true;
  for (let at = 0; at < pieces.length; at++) {
    const piece = pieces[at] as string;
    if (at % 2 === 0 && isSyntax(piece)) continue;
    if (at % 2 === 0) sound = false;
    const key = /^\s*:\s*$/.test(pieces[at - 1] ?? '') ? pieces[at - 2] : undefined;
    if (key !== undefined && grammar.isSignatureKey(key, () => siblingsOf(at))) signatures.push(at);
    else if (piece !== '') {
      const decoded = decode(piece);
      const redacted = redactString(
        decoded,
        key,
        places?.[at] ?? (grammar.isFormatWord(decoded) ? 'fixed' : 'text'),
        job,
      );
      if (redacted !== decoded) out[at] = JSON.stringify(redacted).slice(1, -1);
    }
  }
  tally.signatures += signatures.length;
  const result = joinWithout(out, signatures);
  // What is not JSON at all may quote a value in its own way.
  return sound ? result : finder.redact(result, builtInHits(result).concat(finder.personalHits(result)), tally);
}

function redactString(text: string, key: string | undefined, place: Place, job: Job): string {
  const { grammar, finder, tally, layers } = job;
  if (grammar.isMediaUrl(text)) return text;
  // Tool arguments are often JSON inside a string, with a second layer of escapes.
  const value = layers > 0 && /^\s*[{[]/.test(text) && text.includes('"') ? tryParse(text) : undefined;
  if (value !== undefined) {
    const zone = place === 'arguments' ? 'arguments' : place === 'document' ? grammar.rootZone(value) : 'text';
    const inner = redactPieces(text, { ...job, layers: layers - 1 }, value, zone);
    return zone === 'text' ? finder.redact(inner, finder.personalHits(inner), tally) : inner;
  }
  const member = key === undefined ? [] : memberHits(key, text);
  const hits = builtInHits(text).concat(member, personalHits(text, place, job));
  return finder.redact(text, hits, tally);
}

function personalHits(text: string, place: Place, { grammar, finder }: Job): Hit[] {
  // Of the format's own strings, only the digest of a file may have to go.
  if (place === 'fixed')
    return text.length === 64 ? finder.knownHits(text).filter(({ identity }) => identity === HIDDEN_DIGEST) : [];
  const hits = finder.isPersonal ? finder.personalHits(text) : [];
  const fixed = hits.length > 0 ? grammar.fixedSpans(text, place) : [];
  if (fixed.length === 0) return hits;
  // What is left of a match keeps the marker of the whole, as it has elsewhere.
  const whole = settle(text, hits).map((hit) => ({ ...hit, identity: hit.identity ?? text.slice(hit.start, hit.end) }));
  return without(whole, fixed);
}

function splitAtQuotes(text: string): string[] {
  const pieces: string[] = [];
  for (let from = 0, quote; from <= text.length; from = quote + 1) {
    quote = nextQuote(text, from);
    pieces.push(text.slice(from, quote));
  }
  return pieces;
}

const isSyntax = (piece: string): boolean =>
  piece === '' || piece === ':' || piece === ',' || !/[^\s\d.,:{}[\]eE+-]/.test(piece.replace(/true|false|null/g, ''));

/** A torn string can end inside an escape, so each is decoded by itself if the whole will not parse. */
function decode(piece: string): string {
  if (!piece.includes('\\')) return piece;
  // A parse that fails is slow, so many short pieces must not each try one.
  const parsed = piece.length > 256 ? (tryParse(`"${piece}"`) as string | undefined) : undefined;
  return parsed ?? unescaped(piece);
}

/** The strings of the flat object around a value. Values are asked for in order, so each object is read once. */
function siblingsIn(pieces: readonly string[], grammar: Grammar): (at: number) => string[] {
  const isEdge = (index: number): boolean => /[{}]/.test(pieces[index] ?? '{');
  let [siblings, last]: [string[], number] = [[], -1];
  return (at) => {
    if (at < last) return siblings;
    let first = at - 1;
    while (!isEdge(first)) first -= 2;
    for (last = at + 1; !isEdge(last);) last += 2;
    siblings = [...new Set(pieces.slice(Math.max(first, 0), last).filter((piece) => grammar.isFormatWord(piece)))];
    return siblings;
  };
}

/** Joins the pieces again, without the members whose values are at `removed`, nor one comma of each. */
function joinWithout(pieces: readonly string[], removed: readonly number[]): string {
  if (removed.length === 0) return pieces.join('"');
  const parts = pieces.map((piece, at) => (at < pieces.length - 1 ? `${piece}"` : piece));
  for (const at of removed) {
    const before = (parts[at - 3] ?? '').slice(0, -1);
    const hasComma = /,\s*$/.test(before);
    if (at >= 3) parts[at - 3] = hasComma ? before.replace(/,\s*$/, '') : before;
    if (!hasComma && at + 1 < parts.length) parts[at + 1] = (parts[at + 1] as string).replace(/^\s*,/, '');
    parts.fill('', at - 2, at + 1);
  }
  return parts.join('');
}
