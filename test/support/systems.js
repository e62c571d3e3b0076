// What a test may need that some system lacks. A test that needs it says so by its name, and is skipped there.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'vitest';

export const IS_WINDOWS = process.platform === 'win32';
export const HAS_GIT = spawnSync('git', ['--version']).status === 0;

/** Windows has junctions, and Wine has none. */
function canLinkFolders() {
  const dir = mkdtempSync(join(tmpdir(), 't'));
  try {
    symlinkSync(mkdtempSync(join(dir, 't')), join(dir, 'link'), 'junction');
    return true;
  } catch {
    return false;
  }
}

/** It needs a POSIX shell, signals, modes or symbolic links. */
export const testOnPosix = test.skipIf(IS_WINDOWS);
/** It needs Linux's own tools or files. */
export const testOnLinux = test.skipIf(process.platform !== 'linux');
export const testWithGit = test.skipIf(!HAS_GIT);
export const testWithJunctions = test.skipIf(IS_WINDOWS && !canLinkFolders());

/** A temporary path as a printed command has it. The backslashes of Windows need quotes. */
export const asTyped = (path) => (IS_WINDOWS ? `'${path}'` : path);
