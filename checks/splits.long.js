import { join } from 'node:path';
import { test } from 'vitest';
import { capturesIn } from '../test/support/files.js';
import { checkEverySplit } from '../test/support/splits.js';
import { CAPTURES } from './shared.js';

test.each(capturesIn(CAPTURES))(
  '%s, split after every line, exports as it does whole',
  async (name) => {
    await checkEverySplit(join(CAPTURES, name));
  },
  Infinity,
);
