// The manifest records a digest of each file that a stream or blob was made from. Beside the redacted text, that would
// let anyone test a guess at a password. So the digest of a file that had one is made with the private key. It then
// proves sameness to the key's owner only, and anyone else compares the text, in which a marker matches anything.
import type { Extent, InputFile } from '../base/input-file.js';
import { keyedDigest } from '../base/private-key.js';

const KEYED = 'keyed:';
export const SOURCE_DIGEST = /^(?:keyed:)?[0-9a-f]{64}$/;

export const isKeyed = (digest: string | undefined): boolean => digest?.startsWith(KEYED) === true;

/** It is made from the plain digest, so that one in an old bundle can be replaced without its file. */
export const keyed = (digest: string): string => (isKeyed(digest) ? digest : KEYED + keyedDigest('source', digest));

/** A no proves a difference only where neither digest is keyed. */
export const isSameDigest = (one: string | undefined, other: string | undefined): boolean =>
  one !== undefined &&
  other !== undefined &&
  (one === other || (isKeyed(one) !== isKeyed(other) && keyed(one) === keyed(other)));

export const beginsWithSource = (file: InputFile, { size, sha256 }: Extent): boolean =>
  file.size >= size && isSameDigest(file.extent(size).sha256, sha256);
