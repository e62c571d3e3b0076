// AssemblyScript. Tells which of some short texts the bytes hold, in any case. It may say yes in vain, but never no.
// src/redact/clues.ts is the other half.

export const CAPACITY: i32 = 1 << 20;
/** With room for what is read past the end. */
export const INPUT: usize = memory.data(CAPACITY + 256, 16);

/** Clears the bit that tells the cases apart. That makes some other bytes alike too, which does no harm. */
const FOLD: u8 = 0xdf;
const FOLD_THREE: u32 = 0xdfdfdf;

/** Set for the hash of each clue's first three bytes. Most places are ruled out by this alone. */
const OPENING_BITS = 15;
const OPENINGS = memory.data(1 << OPENING_BITS);

// Clues count from 1, and those whose first two bytes have the same hash form a chain.
const MOST_CLUES = 512;
const CLUE_BYTES = 32;
const TEXTS = memory.data(MOST_CLUES * CLUE_BYTES);
const LENGTHS = memory.data(MOST_CLUES);
const ROLES = memory.data(MOST_CLUES);
const BITS = memory.data(MOST_CLUES * 4, 4);
const NEXT = memory.data(MOST_CLUES * 2, 2);
const FIRST = memory.data(1024 * 2, 2);
let clues = 0;
let allBits: u32 = 0;

// The roles of a clue, in the order of `ROLES` in clues.ts.
const WORD = 1;
const PREFIX = 2;
const NAME = 3;
const SCHEME = 4;

/** How far after a clue its context is read before the answer is just yes, so that hostile text takes linear time. */
const REACH: usize = 64;

function chainOf(at: usize): usize {
  return FIRST + ((((<u32>load<u16>(at)) & FOLD_THREE) * 0x9e3779b1) >>> 22) * 2;
}

function openingOf(word: u32): usize {
  return OPENINGS + (((word & FOLD_THREE) * 0x9e3779b1) >>> (32 - OPENING_BITS));
}

/** Adds the text at `INPUT`. A search that finds it sets `bit` in its result. */
export function addClue(length: i32, role: i32, bit: u32): void {
  if (++clues == MOST_CLUES || length < 2 || length > CLUE_BYTES) unreachable();
  memory.copy(TEXTS + clues * CLUE_BYTES, INPUT, length);
  store<u8>(LENGTHS + clues, length);
  store<u8>(ROLES + clues, role);
  store<u32>(BITS + clues * 4, bit);
  allBits |= bit;
  const chain = chainOf(INPUT);
  store<u16>(NEXT + clues * 2, load<u16>(chain));
  store<u16>(chain, clues);
  if (length > 2) store<u8>(openingOf(load<u32>(INPUT)), 1);
  else for (let third = 0; third < 256; third++) store<u8>(openingOf((<u32>load<u16>(INPUT)) | (third << 16)), 1);
}

export function search(length: i32): u32 {
  let found: u32 = 0;
  const end = INPUT + length;
  // No clue goes on into an earlier text.
  store<u64>(end, 0);
  for (let at = INPUT; at < end; at += 4) {
    const first = load<u8>(openingOf(load<u32>(at)));
    const second = load<u8>(openingOf(load<u32>(at, 1)));
    const third = load<u8>(openingOf(load<u32>(at, 2)));
    const fourth = load<u8>(openingOf(load<u32>(at, 3)));
    if ((first | second | third | fourth) == 0) continue;
    for (let places = (<u32>first) | (second << 1) | (third << 2) | (fourth << 3); places != 0; places &= places - 1)
      found = addBitsAt(at + ctz(places), found);
    if (found == allBits) break;
  }
  return found;
}

function addBitsAt(at: usize, found: u32): u32 {
  for (let clue = <i32>load<u16>(chainOf(at)); clue != 0; clue = load<u16>(NEXT + clue * 2)) {
    const bit = load<u32>(BITS + clue * 4);
    if (found & bit) continue;
    const text = TEXTS + clue * CLUE_BYTES;
    const length = <usize>load<u8>(LENGTHS + clue);
    let same: usize = 0;
    while (same < length && ((load<u8>(at + same) ^ load<u8>(text + same)) & FOLD) == 0) same++;
    if (same == length && playsRole(load<u8>(ROLES + clue), at, at + length)) found |= bit;
  }
  return found;
}

function playsRole(role: i32, start: usize, end: usize): bool {
  if (role == WORD) return startsWord(start);
  if (role == PREFIX) return opensToken(end) && startsWord(start);
  if (role == NAME) return isAssigned(end) || hasValueField(end);
  return role != SCHEME || hasUser(end);
}

/** An escape, a colour code or URL encoding may end in a letter or digit, so a word may start soon after each. */
function startsWord(at: usize): bool {
  if (at < INPUT + 12 || !isLetterOrDigit(load<u8>(at - 1))) return true;
  for (let back = at - 12; back < at; back++) if (isOneOf(load<u8>(back), '\\%[')) return true;
  return false;
}

function opensToken(at: usize): bool {
  for (const limit = at + 10; at < limit; at++)
    if (!isLetterOrDigit(load<u8>(at)) && !isOneOf(load<u8>(at), '_-.+/~%')) return false;
  return true;
}

/** Whether `@` comes before the end of a URL's host. */
function hasUser(at: usize): bool {
  for (const limit = at + REACH; at < limit; at++) {
    const byte = load<u8>(at);
    if (byte <= 0x20 || isOneOf(byte, '@/"')) return byte == 0x40;
  }
  return true;
}

/** Whether a value may follow, perhaps after a suffix such as `_PROD`, and after quotes and spaces, escaped or not. */
function isAssigned(at: usize): bool {
  const limit = at + REACH;
  if (load<u8>(at) == 0x5f) while (at < limit && isInSuffix(load<u8>(at))) at++;
  // This is the end of an XML tag.
  if (load<u8>(at) == 0x3e) return true;
  let hasComma = false;
  for (; at < limit; at++) {
    const byte = load<u8>(at);
    const before = load<u8>(at - 1);
    if (isOneOf(byte, '=:')) return true;
    if (isOneOf(byte, '"\'') && hasComma) return true;
    if (byte == 0x2c && isOneOf(before, '"\'')) hasComma = true;
    else if (isOneOf(byte, '?.')) return load<u8>(at + 1) == 0x3d;
    else if (!isOneOf(byte, ' \t"\'\\]') && !(byte == 0x74 && before == 0x5c)) return false;
  }
  return true;
}

/** Whether the next word begins like `value`, perhaps on the next line and after its number. */
function hasValueField(at: usize): bool {
  for (const limit = at + 2 * REACH; at < limit; at++) {
    const byte = load<u8>(at);
    if (byte == 0) return false;
    const isLetter = <u32>(byte & FOLD) - 0x41 < 26 && load<u8>(at - 1) != 0x5c;
    if (isLetter) return load<u32>(at) == 0x756c6176 && isOneOf(load<u8>(at, 5), '=:');
  }
  return true;
}

function isOneOf(byte: u32, signs: string): bool {
  for (let index = 0; index < signs.length; index++) if (byte == <u32>signs.charCodeAt(index)) return true;
  return false;
}

function isLetterOrDigit(byte: u32): bool {
  return byte - 0x30 < 10 || (byte & FOLD) - 0x41 < 26;
}

/** `_`, a digit or a capital. */
function isInSuffix(byte: u32): bool {
  return byte == 0x5f || byte - 0x30 < 10 || byte - 0x41 < 26;
}
