// Which marker a secret gets. It depends on the value alone, so it is the same whichever rule finds that.
import { sum } from '../base/collections.js';
import { sha256 } from '../base/input-file.js';
import { keyedDigest } from '../base/private-key.js';
import { markerOfDigest } from './marker.js';
import { builtInHits } from './text.js';

/** Anyone can work this one out, and so test a guess by it. */
export const publicMarker = (secret: string): string => markerOfDigest(sha256(`kimi-asr marker\n${secret}`));

/** It is made from the public marker, so that one in an old bundle can be replaced without its value. */
export const keyedMarker = (marker: string): string => markerOfDigest(keyedDigest('marker', marker));

export const markerFor = (secret: string): string =>
  isTooRandomToGuess(secret) ? publicMarker(secret) : keyedMarker(publicMarker(secret));

/** Both markers that a value can have been given, since releases before 0.3.0 gave each the public one. */
export const possibleMarkers = (secret: string): string[] => [publicMarker(secret), keyedMarker(publicMarker(secret))];

const ENOUGH_BITS = 96;
const RUNS = /[A-Z]?[a-z]+|[A-Z]+|\d+/g;

/** A mistake either way must be toward no, which costs only that the marker differs from one person to the next. */
function isTooRandomToGuess(secret: string): boolean {
  const isToken = builtInHits(secret).some(({ start, end }) => start === 0 && end === secret.length);
  // A run of letters or digits may be a word or a year, however long it is.
  const bits = sum(secret.match(RUNS) ?? [], ({ length }) => Math.min(4 * length, 12));
  return isToken || (bits >= ENOUGH_BITS && !/\s/.test(secret) && !isEncodedText(secret));
}

/** Such as the `user:password` of basic authentication. */
const isEncodedText = (secret: string): boolean =>
  (['base64', 'hex'] as const).some((encoding) => /^[ -~]{8,}\s*$/.test(Buffer.from(secret, encoding).toString()));
