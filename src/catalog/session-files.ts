// A session's files other than its journals: outputs that were too long for the model, and copies of edited files.
import { isSameDigest } from '../archive/source-digest.js';
import type { SeenFile } from '../asr/model.js';
import { diagnostic, fromError, isFileFault, unlessFileFault, type Diagnostic } from '../base/diagnostics.js';
import { readWhole, sha256 } from '../base/input-file.js';
import { LIMITS } from '../base/limits.js';
import { journalPath, relabel } from '../kimi/home/container.js';
import { STATE_FILE } from '../kimi/home/state-file.js';
import { isOutputFile } from '../kimi/side-files.js';
import type { Known } from '../redact/known.js';
import { newTally } from '../redact/text.js';
import type { SessionFile, SessionSource } from './reader.js';
import { readerOf, redactorFor } from './readers.js';

export const filesOf = (source: SessionSource): SessionFile[] => readerOf(source).files(source, []);

export const isSavedOutput = ({ path, superseded }: SessionFile): boolean => !superseded && isOutputFile(path);

/** A stream has its title in its header, and a home's session in a file beside the journals. */
export const mayHoldTitle = ({ path }: SessionFile): boolean => path.endsWith(STATE_FILE);

/** What a message calls a lane's journal. */
export const nameOfLane = (source: SessionSource, agentId: string): string =>
  readerOf(source).nameOf(source, journalPath(agentId));

/** Gives a saved output's redacted text by its path. One that is missing or damaged is named in `diagnostics`. */
export function savedOutputReader(
  source: SessionSource,
  known: Known,
  diagnostics: Diagnostic[],
): (path: string) => string | undefined {
  const failed = new Set<string>();
  let all: SessionFile[] | undefined;
  const fail = (path: string, problem: Diagnostic): undefined => {
    if (!failed.has(path)) diagnostics.push(...relabel(source, [problem]));
    failed.add(path);
  };
  return (path) => {
    const saved = (all ??= filesOf(source).filter(isSavedOutput)).find((each) => each.path === path);
    if (!saved) {
      const message = `its saved output ${path} is missing, so only the start was searched`;
      return fail(path, diagnostic('damage', nameOfLane(source, path.split('/')[1] ?? ''), message));
    }
    try {
      saved.check?.();
      return Buffer.concat([...redactorFor(source, known).stream([readWhole(saved.file)], newTally())]).toString();
    } catch (error) {
      if (!isFileFault(error)) throw error;
      return fail(path, fromError('unreadable', saved.file, error));
    }
  };
}

/** Gives the copy that the session keeps of an edited file, as it is stored, if it still has that one. */
export function fileCopyReader(source: SessionSource): (seen: SeenFile) => Buffer | undefined {
  let all: SessionFile[] | undefined;
  return ({ copy, sha256: digest }) => {
    // A bundle also keeps the copies whose names Kimi gave to later ones, so there the digest finds it.
    const found = (all ??= filesOf(source)).find(({ path, madeFrom, superseded }) =>
      madeFrom === undefined || digest === undefined ? path === copy && !superseded : isSameDigest(madeFrom, digest),
    );
    const bytes = found && unlessFileFault(() => readWhole(found.file, LIMITS.mediaBytes));
    return bytes && (found.madeFrom !== undefined || digest === undefined || sha256(bytes) === digest)
      ? bytes
      : undefined;
  };
}
