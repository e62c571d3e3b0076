// What stands in a secret's place.
import { sha256 } from '../base/input-file.js';

export const MARKER = /\[REDACTED:[0-9a-f]{8}\]/g;
export const MARKER_START = '[REDACTED:';
export const MARKER_LENGTH = MARKER_START.length + 9;

/** Made from the secret alone, so that it is the same whichever rule finds the secret, in every run. */
export const markerFor = (secret: string): string =>
  `${MARKER_START}${sha256(`kimi-asr marker\n${secret}`).slice(0, 8)}]`;
