// Vitest's `test` and `describe`, for a file whose tests work in a real repository, with Git and bash.
import * as vitest from 'vitest';
import { HAS_GIT, IS_WINDOWS } from './systems.js';

const CAN_RUN = HAS_GIT && !IS_WINDOWS;

/** Vitest runs the body of a group that it skips, and a body may build a repository. */
const skipGroup = (name) => vitest.test.skip(name);

export const test = vitest.test.runIf(CAN_RUN);
export const describe = CAN_RUN ? vitest.describe : Object.assign(skipGroup, { each: () => skipGroup });
