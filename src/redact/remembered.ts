// What lies beside the private key: fingerprints of the known values, and the few values that are kept, sealed.
import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { causeOf, errorCode, FileError, UsageError } from '../base/diagnostics.js';
import { readWhole } from '../base/input-file.js';
import { makeDir, replaceFile, syncToDisk } from '../base/output-file.js';
import { entryAt } from '../base/paths.js';
import { privateKey, seal, unseal } from '../base/private-key.js';
import { remove } from '../base/system.js';
import type { Found } from './finder.js';
import { FINGERPRINT, markerOfFingerprint } from './fingerprint.js';
import { knowing, rulesOf, type Known, type RedactOptions } from './known.js';
import { digitsOf } from './marker.js';
import { markerFor } from './marking.js';

const besideKey = (...names: string[]): string => join(dirname(privateKey().path), ...names);
export const rememberedFile = (): string => besideKey('known-values');
const sealedFile = (marker: string): string => besideKey('sealed', digitsOf(marker));

function readIfThere(path: string): Buffer | undefined {
  try {
    return privateKey().fault === undefined ? readWhole(path) : undefined;
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    // Going on without it would show what is known to be a secret.
    throw new UsageError(`${path}: ${causeOf(error)}`);
  }
}

/** What is made with a key that is not on the disk could never be read again. */
function requireKeptKey(): void {
  const { path, fault } = privateKey();
  if (fault !== undefined) throw new FileError(path, fault);
}

export const readRemembered = (): string[] =>
  (readIfThere(rememberedFile())?.toString().split(/\r?\n/) ?? []).filter((line) => FINGERPRINT.test(line));

/** One append, so that runs at the same time lose nothing. It begins a new line, in case the last one is torn. */
export function remember(fingerprints: readonly string[]): void {
  requireKeptKey();
  appendFileSync(rememberedFile(), `\n${fingerprints.join('\n')}\n`, { mode: 0o600 });
  syncToDisk(rememberedFile());
}

/** Keeps values by their markers. It returns once they are on the disk, since their only other copy is about to go. */
export function keepSealed(found: Iterable<readonly [marker: string, Found]>): void {
  let hasWritten = false;
  for (const [marker, { value, otherSpellings = [] }] of found) {
    const kept = sealedSpellings(marker);
    const all = [...new Set([...kept, value, ...otherSpellings])];
    if (all.length === kept.length) continue;
    requireKeptKey();
    makeDir(besideKey('sealed'));
    replaceFile(sealedFile(marker), seal(JSON.stringify(all), marker), { durable: true });
    hasWritten = true;
  }
  for (const folder of hasWritten ? [besideKey('sealed'), besideKey()] : []) syncToDisk(folder, 'folder');
}

function sealedSpellings(marker: string): string[] {
  const sealed = readIfThere(sealedFile(marker));
  return JSON.parse((sealed && unseal(sealed, marker)?.toString()) ?? '[]') as string[];
}

/** The value itself if it was kept, or else all that was kept of it, such as the lines of a private key. */
function readSealed(marker: string): string | undefined {
  const spellings = sealedSpellings(marker);
  return spellings.find((spelling) => markerFor(spelling) === marker) ?? (spellings.join('\n') || undefined);
}

/** Erases a value's fingerprints and its sealed copy. Returns whether there was either. */
export function erase(marker: string): boolean {
  const all = readRemembered();
  const kept = all.filter((fingerprint) => markerOfFingerprint(fingerprint) !== marker);
  const wasSealed = entryAt(sealedFile(marker)) !== undefined;
  if (kept.length < all.length) replaceFile(rememberedFile(), `${kept.join('\n')}\n`, { durable: true });
  remove(sealedFile(marker), { force: true });
  return wasSealed || kept.length < all.length;
}

/** What is known before any session is read. Throws `UsageError` for a bad rule or marker. */
export function knownBeforehand(options: RedactOptions): Known {
  const rules = rulesOf(options);
  const swaps = rules.exempt.flatMap((marker) => {
    const value = readSealed(marker);
    return value === undefined ? [] : [[marker, value] as const];
  });
  return knowing({ ...rules, swaps: Object.fromEntries(swaps) }, readRemembered());
}
