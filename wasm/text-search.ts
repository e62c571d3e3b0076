// AssemblyScript. Finds a short text in bytes, sixteen places at a time. src/base/byte-search.ts is the other half.

export const CAPACITY: i32 = 1 << 18;
/** With room for what is read past the end. */
export const INPUT: usize = memory.data(CAPACITY + 512, 16);
export const NEEDLE: usize = memory.data(256);

/** The first place from `from` on where the needle is, or -1. The bits of `ignored` do not count in any byte. */
export function find(from: i32, length: i32, needleLength: i32, ignored: u8): i32 {
  const lastAt = needleLength - 1;
  const mask = i8x16.splat(ignored);
  const first = i8x16.splat(load<u8>(NEEDLE) | ignored);
  const last = i8x16.splat(load<u8>(NEEDLE + lastAt) | ignored);
  for (let at = from; at < length; at += 16) {
    const starts = i8x16.eq(v128.or(v128.load(INPUT + at), mask), first);
    const ends = i8x16.eq(v128.or(v128.load(INPUT + at + lastAt), mask), last);
    for (let places = i8x16.bitmask(v128.and(starts, ends)); places != 0; places &= places - 1) {
      const place = at + ctz(places);
      let same = 1;
      while (same < lastAt && ((load<u8>(INPUT + place + same) ^ load<u8>(NEEDLE + same)) & ~ignored) == 0) same++;
      if (same >= lastAt) return place + needleLength <= length ? place : -1;
    }
  }
  return -1;
}
