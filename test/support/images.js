// Small images for tests. Pillow wrote those that are given as bytes, each of 3 by 2 pixels.
import { crc32, deflateSync } from 'node:zlib';

const bytes = (base64) => Buffer.from(base64, 'base64');

export const JPEG = bytes(
  '/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRofHh0aHBwgJC4nICIsIxwcKDcpLDAxNDQ0Hyc5PTgyPC4zNDL/wAALCAACAAMBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAB//EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8ACH//2Q==',
);
export const GIF = bytes('R0lGODdhAwACAIEAAAkJCQAAAAAAAAAAACwAAAAAAwACAAAIBgABCBwYEAA7');
export const ANIMATED_GIF = bytes(
  'R0lGODdhAwACAIEAAAkJCQAAAAAAAAAAACwAAAAAAwACAAAIBgABCBwYEAAh+QQBAAABACwAAAAAAwACAIH/AAAAAAAAAAAAAAAIBgABCBwYEAA7',
);
/** They are lossy, lossless, and with an alpha channel. */
export const WEBPS = [
  'UklGRiQAAABXRUJQVlA4IBgAAAAwAQCdASoDAAIAAUAmJaQAA3AA/vzKsAA=',
  'UklGRh4AAABXRUJQVlA4TBEAAAAvAkAAAAfQhCY0of+BiOh/AAA=',
  'UklGRkYAAABXRUJQVlA4WAoAAAAQAAAAAgAAAQAAQUxQSAcAAAAAY2NjY2NjAFZQOCAYAAAAMAEAnQEqAwACAAFAJiWkAANwAP78yrAA',
].map(bytes);

/** A black PNG. A `stored` one is not compressed, and so has a byte for each pixel. */
export function png(width, height, stored) {
  const u32 = (n) => Buffer.from([n >>> 24, n >>> 16, n >>> 8, n]);
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([u32(data.length), body, u32(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.concat([u32(width), u32(height), Buffer.from([8, 0, 0, 0, 0])])),
    chunk('IDAT', deflateSync(Buffer.alloc(height * (width + 1)), { level: stored ? 0 : 1 })),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}
