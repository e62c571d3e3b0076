import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { restoreBundle } from '../dist/index.js';
import { scratch } from './support/files.js';
import { dirOf, mapped } from './support/home.js';
import { turn } from './support/journal.js';

describe('files that travel', () => {
  // Binary, around text that would be redacted in a text file.
  const bytes = Buffer.concat([Buffer.from([0, 0xff, 0xfe]), Buffer.from('\nDB_PASSWORD=plum-torte-77\n')]);

  test.each(['attachments/f_1-notes.pdf', 'media-originals/0a1b.png', 'agents/main/file-history/0a1b@v1'])(
    '%s is restored byte for byte from a default bundle',
    async (path) => {
      const { bundle } = await mapped({ lanes: { main: turn(0, 'Look.', 'Seen.') }, files: { [path]: bytes } });
      const home = scratch('restored');
      await restoreBundle({ bundle, output: home });
      expect(readFileSync(join(dirOf(home), path))).toEqual(bytes);
    },
  );
});
