import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { kimiRedactor } from '../../dist/kimi/redaction/redactor.js';
import { rulesOf } from '../../dist/redact/known.js';
import { scratch, sha256, write } from './files.js';

/** Made up. No rule knows it by its shape. */
export const PASSWORD = 'quince4-Lantern-92';

/** The private key of whoever runs the tests. Frozen bundles were written with it. */
export const KEY = '5e'.repeat(32);

/** A state folder for `XDG_STATE_HOME`, which has a key and knows no value yet. */
export function stateWith(key = KEY, dir = scratch('state')) {
  write(join(dir, 'kimi-asr/key'), `${key}\n`);
  return dir;
}

// Bundles hold these markers, so they must never change.
export const publicMarkerOf = (value) => `[REDACTED:${sha256(`kimi-asr marker\n${value}`).slice(0, 8)}]`;
export const keyedMarkerOf = (value, key = KEY) =>
  `[REDACTED:${createHmac('sha256', key)
    .update(`marker\n${publicMarkerOf(value)}`)
    .digest('hex')
    .slice(0, 8)}]`;

/** In these tests, what begins as a service's token does is random, and anything else is a person's choice. */
export const markerOf = (value) =>
  /^(?:sk-|gh[pousr]_|github_pat_|AKIA|xox|npm_|glpat-|eyJ|AIza)\S{16}/.test(value)
    ? publicMarkerOf(value)
    : keyedMarkerOf(value);

/** A redactor with the built-in rules and these patterns. */
export const redactorWith = (redact = []) => kimiRedactor(rulesOf({ redact }));
