// The small files that `setup` changes, which are the person's own.
import { isUtf8 } from 'node:buffer';
import { dirname } from 'node:path';
import { causeOf, errorCode, FileError, UsageError } from '../../base/diagnostics.js';
import { readWhole } from '../../base/input-file.js';
import { makeDirInHome, replaceKeepingMode } from '../../base/owner.js';
import { realPath } from '../../base/paths.js';
import { remove } from '../../base/system.js';

/** Nothing if there is no such file. Throws `UsageError` if it cannot be read. */
export function readTextFile(path: string): string | undefined {
  try {
    const bytes = readWhole(realPath(path));
    if (!isUtf8(bytes)) throw new FileError(path, 'is not text in UTF-8');
    return bytes.toString();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw new UsageError(`${path}: ${causeOf(error)}`);
  }
}

/** A link stays a link. With no text, the file goes. */
export function writeTextFile(path: string, text: string | undefined): void {
  if (text === undefined) return remove(path, { force: true });
  makeDirInHome(realPath(dirname(path)));
  replaceKeepingMode(realPath(path), text);
}
