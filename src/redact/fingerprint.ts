// A fingerprint finds a value wherever it stands, without holding it. It is of no use without the private key.
//
// It reads `<marker's digits> <length> <quick hashes> <digest> <escapes>`. The search rolls a hash over each eight
// characters of a text. Where that is the hash of a value's last eight, a second quick hash and then the digest say
// whether the text has the value there. The quick hashes are short, so that they tell little even with the key.
import { createHash } from 'node:crypto';
import { groupBy } from '../base/collections.js';
import { keyedDigest, privateKey } from '../base/private-key.js';
import { beforeUnescaping, unescaped } from './escapes.js';
import { digitsOf, markerOfDigest, narrowed } from './marker.js';
import type { Hit } from './rule.js';
import { SHORTEST_KNOWN } from './words.js';

export const KNOWN_KIND = 'known-value';
export const FINGERPRINT = /^[0-9a-f]{8} \d+ \d+ [0-9a-f]{16} [012]$/;

export const markerOfFingerprint = (fingerprint: string): string => markerOfDigest(fingerprint);

let weights: { secret: string; table: Int32Array } | undefined;

/** A random number for each low byte of a character. */
function weightTable(): Int32Array {
  const { secret } = privateKey();
  if (weights?.secret === secret) return weights.table;
  const bytes = createHash('shake256', { outputLength: 1024 }).update(keyedDigest('weights', '')).digest();
  weights = { secret, table: Int32Array.from({ length: 256 }, (_, index) => bytes.readInt32LE(4 * index)) };
  return weights.table;
}

/** The second quick hash, of up to 64 characters before `end`. */
function tailHash(text: string, end: number, length: number, table: Int32Array): number {
  let hash = 0;
  for (let at = end - Math.min(length, 64); at < end; at++)
    hash = Math.imul(hash ^ (table[text.charCodeAt(at) & 255] as number), 0x9e3779b1);
  return hash >>> 16;
}

const digestOf = (spelling: string): string => keyedDigest('value', spelling).slice(0, 16);
const isAscii = (text: string): boolean => !/[\x80-\uffff]/.test(text);

/** The escapes that could spell a part of a value: of plain ASCII, of any plain text, and of any text. */
const ESCAPES = [/\\(?:u00[2-7]|\/)/, /\\[u/]/, /\\/];

function fingerprintOf(spelling: string, marker: string): string {
  const table = weightTable();
  let rolled = 0;
  for (let at = spelling.length - SHORTEST_KNOWN; at < spelling.length; at++)
    rolled = ((rolled << 4) + (table[spelling.charCodeAt(at) & 255] as number)) | 0;
  const quick = (rolled >>> 16) * 0x10000 + tailHash(spelling, spelling.length, spelling.length, table);
  const escapes = /["\\\p{Cc}]/u.test(spelling) ? 2 : isAscii(spelling) ? 0 : 1;
  return `${digitsOf(marker)} ${spelling.length} ${quick} ${digestOf(spelling)} ${escapes}`;
}

/** One for each way in which text commonly spells the value. */
export function fingerprintsOf(value: string, marker: string): string[] {
  const lines = value.split(/(?:\r?\n|\\+[rn])+/).map((line) => line.trim());
  const keyLines = lines.length > 1 ? lines.filter((line) => /^[A-Za-z\d+/=]{16,}$/.test(line)) : [];
  const spellings = keyLines.length > 0 ? [...keyLines, keyLines.join('')] : spellingsOf(value);
  return [...new Set(spellings)]
    .filter(({ length }) => length >= SHORTEST_KNOWN)
    .map((spelling) => fingerprintOf(spelling, marker));
}

function spellingsOf(value: string): string[] {
  const percent = (character: string): string => Buffer.from(character).toString('hex').replace(/../g, '%$&');
  // Encoders differ in the signs that they leave, in the case of their digits, and in what they make of a space.
  const encoded = [/[^\w.~-]/gu, /[^\w.~!*'()-]/gu, /[^\w.*-]/gu, /[^\w.~/-]/gu]
    .flatMap((sign) => [value.replace(sign, percent), value.replace(sign, (each) => percent(each).toUpperCase())])
    .flatMap((spelling) => [spelling, spelling.replaceAll('%20', '+')]);
  // A file that is not all UTF-8 is read as Latin-1, and UTF-16 without its NULs.
  const asBytes = [Buffer.from(value), Buffer.from(value, 'utf16le'), Buffer.from(value, 'utf16le').swap16()];
  const decoded = value.replace(/(?:%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
  // A shell needs a backslash before some signs, more of them outside quotes, and Make and Compose double a dollar.
  const escaped = [/[$`"\\]/g, /[$`"\\!]/g, /[ !"#$&'()*;<>?[\\\]^`{|}]/g].map((sign) => value.replace(sign, '\\$&'));
  const inShell = [
    ...escaped,
    value.replaceAll("'", `'\\''`),
    value.replaceAll('$', '$$$$'),
    value.replace(/\\(\W)/g, '$1'),
  ];
  return [value, decoded, ...encoded, ...inShell, ...asBytes.map((bytes) => narrowed(bytes.toString('latin1')))];
}

/** JSON in a string in JSON, and so on. */
const MOST_LAYERS = 6;

interface Sought {
  marker: string;
  length: number;
  quick: number;
  digest: string;
}

/** Finds values by their fingerprints, under any layers of JSON escapes. */
export class FingerprintSearch {
  readonly #table = weightTable();
  readonly #isEnding = new Uint8Array(0x10000);
  readonly #byEnding: Map<number, Sought[]>;
  readonly #escapes: RegExp;

  constructor(fingerprints: readonly string[]) {
    let escapes = 0;
    const sought = fingerprints.map((fingerprint): Sought => {
      const [digits = '', length, quick, digest = '', level] = fingerprint.split(' ');
      escapes = Math.max(escapes, Number(level));
      return { marker: markerOfDigest(digits), length: Number(length), quick: Number(quick), digest };
    });
    this.#escapes = ESCAPES[escapes] as RegExp;
    this.#byEnding = groupBy(sought, ({ quick }) => quick >>> 16);
    for (const ending of this.#byEnding.keys()) this.#isEnding[ending] = 1;
  }

  hits(text: string, layers = MOST_LAYERS): Hit[] {
    const hits: Hit[] = [];
    const [table, isEnding] = [this.#table, this.#isEnding];
    for (let at = 0, rolled = 0; at < text.length; at++) {
      rolled = ((rolled << 4) + (table[text.charCodeAt(at) & 255] as number)) | 0;
      if (isEnding[rolled >>> 16] === 1) this.#check(text, at + 1, rolled >>> 16, hits);
    }
    const plain = layers > 0 && this.#escapes.test(text) ? unescaped(text) : text;
    return plain.length === text.length ? hits : hits.concat(beforeUnescaping(text, this.hits(plain, layers - 1)));
  }

  #check(text: string, end: number, ending: number, hits: Hit[]): void {
    for (const { marker, length, quick, digest } of this.#byEnding.get(ending) ?? []) {
      const start = end - length;
      if (start < 0 || tailHash(text, end, length, this.#table) !== (quick & 0xffff)) continue;
      // A value that repeats a pattern could match at every place of a long text.
      if (length > 64 && hits.at(-1)?.identity === marker && (hits.at(-1) as Hit).end > start) continue;
      if (digestOf(text.slice(start, end)) === digest) hits.push({ start, end, kind: KNOWN_KIND, identity: marker });
    }
  }
}
