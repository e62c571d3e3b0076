// `secrets --add` and `--remove`: the values that a person names, which no rule would find.
import { clearCaches } from '../base/cache.js';
import { causeOf, diagnostic, isFileFault, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { fingerprintsOf } from '../redact/fingerprint.js';
import { rulesOf, type RedactOptions } from '../redact/known.js';
import { MARKER_START, parseMarker } from '../redact/marker.js';
import { markerFor } from '../redact/marking.js';
import { erase, remember, rememberedFile } from '../redact/remembered.js';
import { SHORTEST_KNOWN } from '../redact/words.js';

export interface SecretChange {
  marker: string;
  diagnostics: Diagnostic[];
}

function changing(change: () => void): void {
  try {
    change();
    // Cached text may hold the value, or its marker.
    clearCaches();
  } catch (error) {
    if (!isFileFault(error)) throw error;
    throw new UsageError(`cannot write to ${(error as { path?: string }).path ?? rememberedFile()}: ${causeOf(error)}`);
  }
}

/** Remembers a value, by its fingerprints. White space around it is no part of it. */
export function addSecret(text: string, options: RedactOptions = {}): SecretChange {
  const value = text.trim();
  if (value.length < SHORTEST_KNOWN)
    throw new UsageError(
      `a value must have at least ${SHORTEST_KNOWN} characters, or it would be found inside ordinary words; hide a shorter one with a redact rule`,
    );
  if (value.includes(MARKER_START)) throw new UsageError('that is a marker; give the value that it should stand for');
  const marker = markerFor(value);
  changing(() => remember(fingerprintsOf(value, marker)));
  const message = `${marker} is listed under not_secret in the settings, and is not hidden while it is`;
  const isExempt = rulesOf(options).exempt.includes(marker);
  return { marker, diagnostics: isExempt ? [diagnostic('not-hidden', rememberedFile(), message)] : [] };
}

/** Forgets a value's fingerprints, and erases for good the sealed copy that `not_secret` would put back. */
export function removeSecret(text: string): SecretChange {
  const marker = parseMarker(text);
  // The text may be the value itself, so the message does not repeat it.
  if (marker === undefined)
    throw new UsageError('name the secret by its marker, such as 7c92c81e; `secrets` lists them');
  changing(() => {
    if (!erase(marker)) throw new UsageError(`no value is remembered for ${marker}`);
  });
  return { marker, diagnostics: [] };
}
