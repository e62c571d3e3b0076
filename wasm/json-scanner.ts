// AssemblyScript. Proves in one pass that a line is a plain JSON object, and notes where some of its fields are.
// Plain means sound, not too deep, with no repeated key and no number that a double would round. In doubt it says
// no, and the caller takes the slow way. src/base/json-scanner.ts is the other half.

export const CAPACITY: i32 = 1 << 20;
/** With room for the LF that ends the last line, and for the vectors that read past it. */
export const INPUT: usize = memory.data(CAPACITY + 64, 16);

/** What each function that reads a value returns in place of the position after it. */
const REFUSED: usize = 0;

const QUOTE: u8 = 0x22;
const BACKSLASH: u8 = 0x5c;
const COMMA: u8 = 0x2c;
const COLON: u8 = 0x3a;
const MINUS: u8 = 0x2d;
const POINT: u8 = 0x2e;
const ZERO: u8 = 0x30;
const SPACE: u8 = 0x20;
const TAB: u8 = 0x09;
const CR: u8 = 0x0d;
const LF: u8 = 0x0a;
const OPEN_OBJECT: u8 = 0x7b;
const CLOSE_OBJECT: u8 = 0x7d;
const OPEN_LIST: u8 = 0x5b;
const CLOSE_LIST: u8 = 0x5d;
/** Four letters as one little-endian number. */
const TRUE: u32 = 0x65757274;
const NULL: u32 = 0x6c6c756e;
const FALS: u32 = 0x736c6166;

/** A double holds any number of so many digits. */
const EXACT_DIGITS: usize = 15;

// The fields that are asked for. Field 0 is the whole object.
const MOST_FIELDS = 16;
const NO_FIELD = -1;
const NAME_BYTES = 32;
const NAMES = memory.data(MOST_FIELDS * NAME_BYTES, 8);
const MEMBER_BITS = memory.data(MOST_FIELDS * 8, 8);
const NAME_LENGTHS = memory.data(MOST_FIELDS);
const PARENTS = memory.data(MOST_FIELDS);
/** For each field, the addresses at which its value starts and ends, or zeros. */
export const SPANS: usize = memory.data(MOST_FIELDS * 8, 16);
let fields = 1;

/** The hashes of the keys of all open objects. The limit also bounds the time that a huge object can take. */
const MOST_KEYS = 1024;
const KEYS = memory.data(MOST_KEYS * 8, 8);

/** Short strings that fields have had, by their hash. The other half keeps each one decoded, under the same number. */
const MEMO_BITS = 8;
const MEMO_BYTES = 64;
const MEMOS = memory.data(MEMO_BYTES << MEMO_BITS, 16);

/** Not zero once a string has had a byte that is not ASCII. */
let highBits = 0;
/** Set once a string has had `\u` or `\/`, where another writer might have had none. */
let oddEscapes = false;

/** Vectors of one byte each. V8 would build a constant one anew in every round of a loop, which is slower than a load. */
const VECTORS = memory.data(5 * 16, 16);
const QUOTES = VECTORS;
const BACKSLASHES = VECTORS + 16;
const LAST_CONTROLS = VECTORS + 32;
const NS = VECTORS + 48;
const TS = VECTORS + 64;
memory.fill(QUOTES, QUOTE, 16);
memory.fill(BACKSLASHES, BACKSLASH, 16);
memory.fill(LAST_CONTROLS, 0x1f, 16);
memory.fill(NS, 0x6e, 16);
memory.fill(TS, 0x74, 16);

/** Asks for a member of an earlier field, whose name is at `INPUT`. Returns its number. */
export function addField(parent: i32, length: i32): i32 {
  if (fields == MOST_FIELDS || length > NAME_BYTES) unreachable();
  memory.copy(NAMES + fields * NAME_BYTES, INPUT, length);
  store<u64>(MEMBER_BITS + parent * 8, load<u64>(MEMBER_BITS + parent * 8) | bitOf(hashOf(INPUT, length)));
  store<u8>(NAME_LENGTHS + fields, length);
  store<u8>(PARENTS + fields, parent);
  return fields++;
}

/**
 * For the line at this offset of `INPUT`: the offset of its LF, or 0 unless it is plain. The offset is negative if
 * the line may not be all ASCII, for its UTF-8 is not checked here.
 */
export function scan(offset: usize, levels: i32): i32 {
  for (let field = 1; field < fields; field++) store<u64>(SPANS + field * 8, 0);
  highBits = 0;
  oddEscapes = false;
  const start = skipSpace(INPUT + offset);
  const after = load<u8>(start) == OPEN_OBJECT ? readObject(start, levels, 0, 0) : REFUSED;
  if (after == REFUSED) return 0;
  const end = skipSpace(after);
  if (load<u8>(end) != LF) return 0;
  return highBits == 0 ? <i32>(end - INPUT) : -(<i32>(end - INPUT));
}

export function hasOddEscapes(): bool {
  return oddEscapes;
}

/** The number of the memo that has this field's string: as it is if it had it before, else inverted. */
export function memoOf(field: i32): i32 {
  const start = <usize>load<u32>(SPANS + field * 8);
  const length = <usize>load<u32>(SPANS + field * 8, 4) - start;
  if (length > <usize>MEMO_BYTES) return ~(1 << MEMO_BITS);
  const number = <i32>(hashOf(start, length) >> (64 - MEMO_BITS));
  // Both quotes are compared too, so that no string is taken for a longer one.
  if (areSame(MEMOS + number * MEMO_BYTES, start, length)) return number;
  memory.copy(MEMOS + number * MEMO_BYTES, start, length);
  return ~number;
}

function skipSpace(at: usize): usize {
  for (let byte = load<u8>(at); byte <= SPACE; byte = load<u8>(++at))
    if (byte != SPACE && byte != TAB && byte != CR) break;
  return at;
}

/** `levels` is how much deeper it may nest, and `keys` how many keys the objects around it have had. */
function readValue(at: usize, levels: i32, keys: i32, field: i32): usize {
  const byte = load<u8>(at);
  if (byte == QUOTE) return readString(at);
  if (byte == OPEN_OBJECT) return readObject(at, levels, keys, field);
  if (byte == OPEN_LIST) return readList(at, levels, keys);
  const word = load<u32>(at);
  if (word == TRUE || word == NULL) return at + 4;
  if (word == FALS) return load<u8>(at + 4) == 0x65 ? at + 5 : REFUSED;
  return readNumber(at);
}

function readList(at: usize, levels: i32, keys: i32): usize {
  if (levels == 0) return REFUSED;
  at = skipSpace(at + 1);
  if (load<u8>(at) == CLOSE_LIST) return at + 1;
  while (true) {
    at = readValue(at, levels - 1, keys, NO_FIELD);
    if (at == REFUSED) return REFUSED;
    at = skipSpace(at);
    if (load<u8>(at) != COMMA) return load<u8>(at) == CLOSE_LIST ? at + 1 : REFUSED;
    at = skipSpace(at + 1);
  }
}

function readObject(at: usize, levels: i32, firstKey: i32, field: i32): usize {
  if (levels == 0) return REFUSED;
  at = skipSpace(at + 1);
  if (load<u8>(at) == CLOSE_OBJECT) return at + 1;
  let seen: u64 = 0;
  for (let key = firstKey; key < MOST_KEYS && load<u8>(at) == QUOTE; key++) {
    const name = at + 1;
    at = skipOrdinary(name);
    // With an escape, two spellings could be one key.
    if (load<u8>(at) != QUOTE) return REFUSED;
    const length = at - name;
    const hash = hashOf(name, length);
    const bit = bitOf(hash);
    if (seen & bit)
      for (let other = firstKey; other < key; other++) if (load<u64>(KEYS + other * 8) == hash) return REFUSED;
    seen |= bit;
    store<u64>(KEYS + key * 8, hash);

    at = skipSpace(at + 1);
    if (load<u8>(at) != COLON) return REFUSED;
    const member = field == NO_FIELD ? NO_FIELD : fieldNamed(field, name, length, hash);
    const start = skipSpace(at + 1);
    at = readValue(start, levels - 1, key + 1, member);
    if (at == REFUSED) return REFUSED;
    if (member != NO_FIELD) {
      store<u32>(SPANS + member * 8, start);
      store<u32>(SPANS + member * 8, at, 4);
    }
    at = skipSpace(at);
    if (load<u8>(at) != COMMA) return load<u8>(at) == CLOSE_OBJECT ? at + 1 : REFUSED;
    at = skipSpace(at + 1);
  }
  return REFUSED;
}

/** Up to seven bytes as one number. */
function loadFew(at: usize, length: usize): u64 {
  return load<u64>(at) & (((<u64>1) << (<u64>length * 8)) - 1);
}

function hashOf(at: usize, length: usize): u64 {
  const MIX: u64 = 0x9e3779b97f4a7c15;
  let hash = <u64>length;
  for (; length >= 8; at += 8, length -= 8) hash = rotl<u64>((hash ^ load<u64>(at)) * MIX, 29);
  return (hash ^ loadFew(at, length)) * MIX;
}

function areSame(one: usize, other: usize, length: usize): bool {
  for (; length >= 8; one += 8, other += 8, length -= 8) if (load<u64>(one) != load<u64>(other)) return false;
  return loadFew(one, length) == loadFew(other, length);
}

function fieldNamed(parent: i32, name: usize, length: usize, hash: u64): i32 {
  if ((load<u64>(MEMBER_BITS + parent * 8) & bitOf(hash)) == 0) return NO_FIELD;
  for (let field = parent + 1; field < fields; field++) {
    const isCandidate = <i32>load<u8>(PARENTS + field) == parent && <usize>load<u8>(NAME_LENGTHS + field) == length;
    if (isCandidate && areSame(NAMES + field * NAME_BYTES, name, length)) return field;
  }
  return NO_FIELD;
}

/** A set of keys is one bit for each, which tells at once that most other keys are not in it. */
function bitOf(hash: u64): u64 {
  return (<u64>1) << (hash >> 58);
}

/** An exponent is left unread, and so refused by the caller. */
function readNumber(at: usize): usize {
  const start = load<u8>(at) == MINUS ? at + 1 : at;
  at = load<u8>(start) == ZERO ? start + 1 : skipDigits(start);
  if (at == start) return REFUSED;
  if (load<u8>(at) == POINT) {
    const fraction = at + 1;
    at = skipDigits(fraction);
    if (at == fraction) return REFUSED;
  }
  return at - start <= EXACT_DIGITS ? at : REFUSED;
}

function skipDigits(at: usize): usize {
  while (<u32>load<u8>(at) - ZERO < 10) at++;
  return at;
}

function equalTo(bytes: v128, vector: usize): v128 {
  return i8x16.eq(bytes, v128.load(vector));
}

function controlsIn(bytes: v128): v128 {
  return i8x16.eq(i8x16.min_u(bytes, v128.load(LAST_CONTROLS)), bytes);
}

/** To the next quote, backslash or control character. */
function skipOrdinary(at: usize): usize {
  for (let high = 0; ; at += 16) {
    const bytes = v128.load(at);
    high |= i8x16.bitmask(bytes);
    const stops = i8x16.bitmask(
      v128.or(v128.or(equalTo(bytes, QUOTES), equalTo(bytes, BACKSLASHES)), controlsIn(bytes)),
    );
    if (stops == 0) continue;
    highBits |= high;
    return at + ctz(stops);
  }
}

function readString(at: usize): usize {
  at = skipOrdinary(at + 1);
  return load<u8>(at) == QUOTE ? at + 1 : readEscapedString(at);
}

/**
 * The rest of a string, from its first escape. Program text has one every few bytes, too many to stop for, so
 * this works on masks with a bit for each of 16 bytes.
 */
function readEscapedString(at: usize): usize {
  const EVEN = 0x55555555;
  let escaped = 0;
  let high = 0;
  while (true) {
    const bytes = v128.load(at);
    high |= i8x16.bitmask(bytes);
    const carried = escaped >>> 16;
    const backslashes = i8x16.bitmask(equalTo(bytes, BACKSLASHES));
    const runs = backslashes & ~carried;
    const starts = runs & ~(runs << 1);
    // Adding its first bit to a run of backslashes sets the bit after it. A run of odd length escapes that byte.
    const afterEven = (runs + (starts & EVEN)) & ~runs;
    const afterOdd = (runs + (starts & ~EVEN)) & ~runs;
    escaped = (afterEven & ~EVEN) | (afterOdd & EVEN) | carried;

    const quotes = i8x16.bitmask(equalTo(bytes, QUOTES));
    const usual = quotes | backslashes | i8x16.bitmask(v128.or(equalTo(bytes, NS), equalTo(bytes, TS)));
    let stops = ((quotes & ~escaped) | (escaped & ~usual) | i8x16.bitmask(controlsIn(bytes))) & 0xffff;
    for (; stops != 0; stops &= stops - 1) {
      const stop = at + ctz(stops);
      if (load<u8>(stop) == QUOTE) {
        highBits |= high;
        return stop + 1;
      }
      if (!isRareEscape(stop)) return REFUSED;
    }
    at += 16;
  }
}

/** After the backslash: one of `/bfr`, or `u` and four hexadecimal digits. */
function isRareEscape(at: usize): bool {
  const byte = load<u8>(at);
  if (byte == 0x62 || byte == 0x66 || byte == 0x72) return true;
  oddEscapes = true;
  if (byte != 0x75) return byte == 0x2f;
  for (let digit = at + 1; digit <= at + 4; digit++) {
    const code = <u32>load<u8>(digit);
    if (code - ZERO >= 10 && (code | 0x20) - 0x61 >= 6) return false;
  }
  return true;
}
