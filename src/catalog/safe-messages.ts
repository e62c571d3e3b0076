// A message names its file, and the path of a Kimi file holds the name of its project, which a rule may cover.
import { UsageError, type Diagnostic } from '../base/diagnostics.js';
import { redactFolderKeys } from '../kimi/redaction/folder-key.js';
import { kimiRedactor } from '../kimi/redaction/redactor.js';

export async function withSafeMessages<Result extends { diagnostics: Diagnostic[] } | undefined>(
  patterns: readonly string[],
  run: () => Promise<Result>,
): Promise<Result> {
  const redactor = kimiRedactor(patterns);
  const clean = (diagnostics: readonly Diagnostic[] = []): void => {
    for (const each of diagnostics) {
      each.file = redactFolderKeys(each.file, redactor);
      each.message = redactFolderKeys(each.message, redactor);
    }
  };
  try {
    const result = await run();
    clean(result?.diagnostics);
    return result;
  } catch (error) {
    if (error instanceof UsageError) {
      clean(error.diagnostics);
      error.message = redactFolderKeys(error.message, redactor);
    }
    throw error;
  }
}
