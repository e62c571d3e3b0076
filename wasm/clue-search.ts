// AssemblyScript. Tells whether bytes hold any of some short texts, in any case. It may say yes in vain, but never no.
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

// Clues count from 1, and those with the same first byte form a chain.
const MOST_CLUES = 256;
const CLUE_BYTES = 32;
const TEXTS = memory.data(MOST_CLUES * CLUE_BYTES);
const LENGTHS = memory.data(MOST_CLUES);
const IS_NAME = memory.data(MOST_CLUES);
const NEXT = memory.data(MOST_CLUES);
const FIRST = memory.data(256);
let clues = 0;

/** How far after a name its `=` is looked for before the answer is just yes, so that hostile text takes linear time. */
const REACH: usize = 64;

function openingOf(word: u32): usize {
  return OPENINGS + (((word & FOLD_THREE) * 0x9e3779b1) >>> (32 - OPENING_BITS));
}

/** Adds the text at `INPUT`. A name counts only where something is assigned to it. */
export function addClue(length: i32, isName: bool): void {
  if (++clues == MOST_CLUES || length < 2 || length > CLUE_BYTES) unreachable();
  memory.copy(TEXTS + clues * CLUE_BYTES, INPUT, length);
  store<u8>(LENGTHS + clues, length);
  store<bool>(IS_NAME + clues, isName);
  const chain = FIRST + (load<u8>(INPUT) & FOLD);
  store<u8>(NEXT + clues, load<u8>(chain));
  store<u8>(chain, clues);
  if (length > 2) store<u8>(openingOf(load<u32>(INPUT)), 1);
  else for (let third = 0; third < 256; third++) store<u8>(openingOf((<u32>load<u16>(INPUT)) | (third << 16)), 1);
}

export function search(length: i32): bool {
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
      if (hasClueAt(at + ctz(places))) return true;
  }
  return false;
}

function hasClueAt(at: usize): bool {
  for (let clue = <i32>load<u8>(FIRST + (load<u8>(at) & FOLD)); clue != 0; clue = load<u8>(NEXT + clue)) {
    const text = TEXTS + clue * CLUE_BYTES;
    const length = <usize>load<u8>(LENGTHS + clue);
    let same: usize = 1;
    while (same < length && ((load<u8>(at + same) ^ load<u8>(text + same)) & FOLD) == 0) same++;
    if (same == length && (!load<bool>(IS_NAME + clue) || isAssigned(at + length))) return true;
  }
  return false;
}

/** Whether `=` or `:` follows, perhaps after a suffix such as `_PROD`, and after quotes and spaces, escaped or not. */
function isAssigned(at: usize): bool {
  const limit = at + REACH;
  if (load<u8>(at) == 0x5f) while (at < limit && isInSuffix(load<u8>(at))) at++;
  for (; at < limit; at++) {
    const byte = load<u8>(at);
    const isEscapedTab = byte == 0x74 && load<u8>(at - 1) == 0x5c;
    const isFiller = byte == 0x20 || byte == 0x09 || byte == 0x22 || byte == 0x27 || byte == 0x5c || isEscapedTab;
    if (!isFiller) return byte == 0x3d || byte == 0x3a;
  }
  return true;
}

/** `_`, a digit or a capital. */
function isInSuffix(byte: u32): bool {
  return byte == 0x5f || byte - 0x30 < 10 || byte - 0x41 < 26;
}
