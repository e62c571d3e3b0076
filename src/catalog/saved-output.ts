// Outputs that were too long for the model, and that Kimi saved beside the journal.
import { diagnostic, fromError, isFileFault, type Diagnostic } from '../base/diagnostics.js';
import { readWhole } from '../base/input-file.js';
import type { Redactor } from '../redact/redactor.js';
import { newTally } from '../redact/text.js';
import type { SavedOutput, SessionSource } from './reader.js';
import { readerOf } from './readers.js';

export const savedOutputsOf = (source: SessionSource): SavedOutput[] => readerOf(source).savedOutputs?.(source) ?? [];

/** Gives a saved output's text by its path in the session. One that is missing or damaged is named in `diagnostics`. */
export function savedOutputReader(
  source: SessionSource,
  redactor: Redactor | undefined,
  diagnostics: Diagnostic[],
): (path: string) => string | undefined {
  const reader = readerOf(source);
  const failed = new Set<string>();
  let all: SavedOutput[] | undefined;
  const fail = (path: string, problem: Diagnostic): undefined => {
    if (!failed.has(path)) diagnostics.push(...(reader.relabel?.(source, [problem]) ?? [problem]));
    failed.add(path);
  };
  return (path) => {
    const saved = (all ??= savedOutputsOf(source)).find((each) => each.path === path);
    if (!saved) {
      const lane = reader.nameOf(source, 'lane', path.split('/')[1] ?? '');
      return fail(
        path,
        diagnostic('damage', lane, `its saved output ${path} is missing, so only the start was searched`),
      );
    }
    try {
      saved.check?.();
      const bytes = readWhole(saved.file);
      return (redactor ? Buffer.concat([...redactor.stream([bytes], newTally())]) : bytes).toString();
    } catch (error) {
      if (!isFileFault(error)) throw error;
      return fail(path, fromError('unreadable', saved.file, error));
    }
  };
}
