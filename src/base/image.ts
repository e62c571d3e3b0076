// Tells what an image is from its bytes. It follows the file's structure to the end, and decodes no pixels.
import { crc32 } from 'node:zlib';

export interface ImageFacts {
  mimeType: string;
  width: number;
  height: number;
  isAnimatedGif?: boolean;
}

const tagAt = (bytes: Buffer, at: number, length = 4): string => bytes.toString('latin1', at, at + length);

function png(bytes: Buffer): ImageFacts | undefined {
  if (tagAt(bytes, 12) !== 'IHDR') return undefined;
  let hasPixels = false;
  for (let at = 8; tagAt(bytes, at + 4) !== 'IEND';) {
    const end = at + 8 + bytes.readUInt32BE(at);
    if (bytes.readUInt32BE(end) !== crc32(bytes.subarray(at + 4, end))) return undefined;
    hasPixels ||= tagAt(bytes, at + 4) === 'IDAT';
    at = end + 4;
  }
  return hasPixels
    ? { mimeType: 'image/png', width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) }
    : undefined;
}

const START_OF_SCAN = 0xda;
const END_OF_IMAGE = Buffer.of(0xff, 0xd9);
/** Three markers of this range stand for tables instead. */
const isFrame = (marker: number): boolean => marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);

function jpeg(bytes: Buffer): ImageFacts | undefined {
  let facts: ImageFacts | undefined;
  for (let at = 2; bytes[at] === 0xff;) {
    const marker = bytes.readUInt8(at + 1);
    // The search begins here, because a thumbnail in the header has an end of its own.
    if (marker === START_OF_SCAN) return bytes.includes(END_OF_IMAGE, at) ? facts : undefined;
    if (isFrame(marker))
      facts = { mimeType: 'image/jpeg', width: bytes.readUInt16BE(at + 7), height: bytes.readUInt16BE(at + 5) };
    at += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  return undefined;
}

const [GIF_EXTENSION, GIF_FRAME, GIF_END] = [0x21, 0x2c, 0x3b];
const paletteBytes = (flags: number): number => (flags & 0x80 ? 6 << (flags & 7) : 0);

function gif(bytes: Buffer): ImageFacts | undefined {
  let frames = 0;
  for (let at = 13 + paletteBytes(bytes.readUInt8(10)); bytes[at] !== GIF_END; at++) {
    if (bytes[at] === GIF_FRAME) {
      frames++;
      at += 11 + paletteBytes(bytes.readUInt8(at + 9));
    } else if (bytes[at] === GIF_EXTENSION) at += 2;
    else return undefined;
    while (bytes.readUInt8(at) > 0) at += 1 + bytes.readUInt8(at);
  }
  const [width, height] = [bytes.readUInt16LE(6), bytes.readUInt16LE(8)];
  return frames > 0 ? { mimeType: 'image/gif', width, height, isAnimatedGif: frames > 1 } : undefined;
}

function webp(bytes: Buffer): ImageFacts | undefined {
  if (bytes.length < 8 + bytes.readUInt32LE(4)) return undefined;
  const sized = (width: number, height: number): ImageFacts => ({ mimeType: 'image/webp', width, height });
  switch (tagAt(bytes, 12)) {
    case 'VP8 ':
      return sized(bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff);
    case 'VP8L':
      return sized((bytes.readUInt32LE(21) & 0x3fff) + 1, ((bytes.readUInt32LE(21) >> 14) & 0x3fff) + 1);
    case 'VP8X':
      return sized(bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1);
    default:
      return undefined;
  }
}

function readerOf(bytes: Buffer): typeof png | undefined {
  if (tagAt(bytes, 0, 8) === '\x89PNG\r\n\x1a\n') return png;
  if (tagAt(bytes, 0, 2) === '\xff\xd8') return jpeg;
  if (/^GIF8[79]a$/.test(tagAt(bytes, 0, 6))) return gif;
  return tagAt(bytes, 0) === 'RIFF' && tagAt(bytes, 8) === 'WEBP' ? webp : undefined;
}

/** Gives nothing unless the bytes are a whole PNG, JPEG, GIF or WebP. */
export function inspectImage(bytes: Buffer): ImageFacts | undefined {
  try {
    const facts = readerOf(bytes)?.(bytes);
    return facts && facts.width > 0 && facts.height > 0 ? facts : undefined;
  } catch (error) {
    // A file that was cut short makes one of the reads go past its end.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
