// What a test may need that some system lacks. A test that needs it says so by its name, and is skipped there.
import { spawnSync } from 'node:child_process';
import { test } from 'vitest';

export const IS_WINDOWS = process.platform === 'win32';
export const HAS_GIT = spawnSync('git', ['--version']).status === 0;

/** It needs a POSIX shell, signals, modes or symbolic links. */
export const testOnPosix = test.skipIf(IS_WINDOWS);
/** It needs Linux's own tools or files. */
export const testOnLinux = test.skipIf(process.platform !== 'linux');
export const testWithGit = test.skipIf(!HAS_GIT);
