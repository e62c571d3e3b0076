import { sha256 } from './files.js';

/** Made up. No rule knows it by its shape. */
export const PASSWORD = 'quince4-Lantern-92';

/** As the first release made them. Bundles hold these, so they must never change. */
export const markerOf = (value) => `[REDACTED:${sha256(`kimi-asr marker\n${value}`).slice(0, 8)}]`;
