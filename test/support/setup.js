// No test sees the real Kimi home, cache, settings, key or time zone.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeEach } from 'vitest';
import { stateWith } from './secrets.js';

const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'kimi-asr-test-')));
Object.assign(process.env, {
  TMPDIR: root,
  TEMP: root,
  TMP: root,
  KIMI_ASR_SHELL: 'posix',
  XDG_CACHE_HOME: join(root, 'cache'),
  XDG_CONFIG_HOME: join(root, 'config'),
  XDG_STATE_HOME: stateWith(undefined, join(root, 'state')),
  APPDATA: join(root, 'app-data'),
  KIMI_CODE_HOME: join(root, 'no-home'),
  TZ: 'UTC',
});
// A value that one test made known must not be hidden in the next.
beforeEach(() => {
  for (const name of ['known-values', 'sealed', 'hand-offs'])
    rmSync(join(root, 'state/kimi-asr', name), { recursive: true, force: true });
});
afterAll(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));

fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });
