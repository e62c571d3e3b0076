// Every message leaves the library through here. A message names its file, and a path can hold what must be hidden.
// The paths that a result gives to be opened are fields of their own, and stay exact.
import { isFileFault, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { kimiRedactor } from '../kimi/redaction/redactor.js';
import { knowing, rulesOf, type Known, type RedactOptions } from '../redact/known.js';
import { redactPlain } from '../redact/plain-text.js';
import { knownBeforehand } from '../redact/remembered.js';

/** Redacts a path, or a message that may have one. */
export function textHider(known: Known): (text: string) => string {
  const redactor = kimiRedactor(known);
  // Kimi files a session under `wd_<the project's name>_<digest>`, and a rule may cover that name by itself.
  const inFolderKeys = (text: string): string =>
    text.replace(/(?<=\bwd_)[^/\\]*(?=_[0-9a-f]{12}\b)/g, (name) => redactor.value(name));
  return (text) => redactPlain(inFolderKeys(text), redactor);
}

/** For each call that is under way, the values that any call has come to know since it began. */
const learned = new Set<string[]>();

export function hideInMessages({ fingerprints }: Known): void {
  for (const list of learned) for (const fingerprint of fingerprints) list.push(fingerprint);
}

export async function withSafeMessages<Result extends { diagnostics?: Diagnostic[] } | undefined>(
  options: RedactOptions,
  run: () => Promise<Result>,
): Promise<Result> {
  rulesOf(options);
  const fingerprints: string[] = [];
  let hide: ((text: string) => string) | undefined;
  const safe = (text: string): string => (hide ??= textHider(knowing(knownBeforehand(options), fingerprints)))(text);
  const clean = (diagnostics: readonly Diagnostic[] = []): void => {
    for (const each of diagnostics) [each.file, each.message] = [safe(each.file), safe(each.message)];
  };
  learned.add(fingerprints);
  try {
    const result = await run();
    clean(result?.diagnostics);
    return result;
  } catch (error) {
    if (error instanceof UsageError) clean(error.diagnostics);
    // The reason for which a caller aborted is the caller's own.
    if (error instanceof UsageError || isFileFault(error)) (error as Error).message = safe((error as Error).message);
    throw error;
  } finally {
    learned.delete(fingerprints);
  }
}
