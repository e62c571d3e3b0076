// Small images for tests. Pillow wrote those that are given as bytes, each of 3 by 2 pixels.
import { deflateSync } from 'node:zlib';
import { pngFile } from '../../capture/png.mjs';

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
  return pngFile(width, height, 0, deflateSync(Buffer.alloc(height * (width + 1)), { level: stored ? 0 : 1 }));
}
