import { crc32 } from 'node:zlib';

const u32 = (n) => Buffer.from([n >>> 24, n >>> 16, n >>> 8, n]);

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([u32(data.length), body, u32(crc32(body))]);
}

/** A PNG file of deflated rows, with eight bits a channel. `colourType` is 0 for grey and 2 for RGB. */
export const pngFile = (width, height, colourType, deflatedRows) =>
  Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.concat([u32(width), u32(height), Buffer.from([8, colourType, 0, 0, 0])])),
    chunk('IDAT', deflatedRows),
    chunk('IEND', Buffer.alloc(0)),
  ]);
