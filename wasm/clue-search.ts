// AssemblyScript. Tells which of some short texts the bytes hold, in any case. It may say yes in vain, but never no.
// src/redact/clues.ts is the other half.

export const CAPACITY: i32 = 1 << 20;
/** With room for what is read past the end. */
export const INPUT: usize = memory.data(CAPACITY + 256, 16);

/** Clears the bit that tells the cases apart. That makes some other bytes alike too, which does no harm. */
const FOLD: u8 = 0xdf;
const FOLD_THREE: u32 = 0xdfdfdf;
const FOLD_EIGHT: u64 = 0xdfdfdfdfdfdfdfdf;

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

// The classes of a byte, one bit each.
const CLASSES = memory.data(256 * 2, 2);
const CAPITALS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';
const LETTER = addClass(0, 'abcdefghijklmnopqrstuvwxyz') | addClass(0, CAPITALS);
const DIGIT = addClass(1, '0123456789');
const IN_SUFFIX = addClass(2, CAPITALS) | addClass(2, '_') | DIGIT;
const TOKEN_SIGN = addClass(3, '_-.+/~%');
const OPENS_CODE = addClass(4, '\\%[');
const ENDS_USER = addClass(5, '@/"');
const ASSIGNS = addClass(6, '=:');
const QUOTE = addClass(7, '"\'');
const FILLER = addClass(8, ' \t\\]') | QUOTE;

function addClass(index: i32, members: string): i32 {
  for (let at = 0; at < members.length; at++) {
    const entry = CLASSES + members.charCodeAt(at) * 2;
    const classes: i32 = load<u16>(entry);
    store<u16>(entry, classes | (1 << index));
  }
  return 1 << index;
}

function is(at: usize, classes: i32): bool {
  return (load<u16>(CLASSES + <usize>load<u8>(at) * 2) & classes) != 0;
}

function chainOf(at: usize): usize {
  return FIRST + ((((<u32>load<u16>(at)) & FOLD_THREE) * 0x9e3779b1) >>> 22) * 2;
}

function openingOf(word: u32): usize {
  return OPENINGS + (((word & FOLD_THREE) * 0x9e3779b1) >>> (32 - OPENING_BITS));
}

/** Adds the text at `INPUT`. A search that finds it sets `bits` in its result. */
export function addClue(length: i32, role: i32, bits: u32): void {
  if (++clues == MOST_CLUES || length < 2 || length > CLUE_BYTES) unreachable();
  memory.copy(TEXTS + clues * CLUE_BYTES, INPUT, length);
  store<u8>(LENGTHS + clues, length);
  store<u8>(ROLES + clues, role);
  store<u32>(BITS + clues * 4, bits);
  allBits |= bits;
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
    const text = TEXTS + clue * CLUE_BYTES;
    const length = <usize>load<u8>(LENGTHS + clue);
    // The first eight bytes are compared at once.
    const difference = (load<u64>(at) ^ load<u64>(text)) & FOLD_EIGHT;
    if (difference << (64 - 8 * <u64>min(length, 8)) != 0) continue;
    const bits = load<u32>(BITS + clue * 4);
    if ((found & bits) == bits) continue;
    let same: usize = min(length, 8);
    while (same < length && ((load<u8>(at + same) ^ load<u8>(text + same)) & FOLD) == 0) same++;
    if (same == length && playsRole(load<u8>(ROLES + clue), at, at + length)) found |= bits;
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
  if (at < INPUT + 12 || !is(at - 1, LETTER | DIGIT)) return true;
  for (let back = at - 12; back < at; back++) if (is(back, OPENS_CODE)) return true;
  return false;
}

function opensToken(at: usize): bool {
  for (const limit = at + 10; at < limit; at++) if (!is(at, LETTER | DIGIT | TOKEN_SIGN)) return false;
  return true;
}

function isLongString(at: usize): bool {
  for (const limit = at + 8; at < limit; at++) if (is(at, QUOTE)) return false;
  return true;
}

/** Whether `@` comes before the end of a URL's host. */
function hasUser(at: usize): bool {
  for (const limit = at + REACH; at < limit; at++)
    if (load<u8>(at) <= 0x20 || is(at, ENDS_USER)) return load<u8>(at) == 0x40;
  return true;
}

/** Whether a value may follow, perhaps after a suffix such as `_PROD`, and after quotes and spaces, escaped or not. */
function isAssigned(at: usize): bool {
  const limit = at + REACH;
  if (load<u8>(at) == 0x5f) while (at < limit && is(at, IN_SUFFIX)) at++;
  // This is the end of an XML tag.
  if (load<u8>(at) == 0x3e) return true;
  for (let hasComma = false; at < limit; at++) {
    const byte = load<u8>(at);
    if (is(at, ASSIGNS)) return true;
    if (hasComma && is(at, QUOTE)) return isLongString(at + 1);
    if (byte == 0x2c && is(at - 1, QUOTE)) hasComma = true;
    else if (byte == 0x2e || byte == 0x3f) return load<u8>(at + 1) == 0x3d;
    else if (!is(at, FILLER) && !(byte == 0x74 && load<u8>(at - 1) == 0x5c)) return false;
  }
  return true;
}

// The first four bytes of `value` and of `string`, as a load gives them.
const VALU: u32 = 0x756c6176;
const STRI: u32 = 0x69727473;

/** Whether `value=`, `value:` or Go's `string =` is the next word, perhaps on the next line and after its number. */
function hasValueField(at: usize): bool {
  for (const limit = at + 2 * REACH; at < limit; at++) {
    if (load<u8>(at) == 0) return false;
    if (!is(at, LETTER) || load<u8>(at - 1) == 0x5c) continue;
    return load<u32>(at) == VALU ? is(at + 5, ASSIGNS) : load<u32>(at) == STRI && is(at + 7, ASSIGNS);
  }
  return true;
}
