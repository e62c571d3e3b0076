// No test sees the real Kimi home, cache, settings or time zone.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll } from 'vitest';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'kimi-asr-test-')));
Object.assign(process.env, {
  TMPDIR: root,
  XDG_CACHE_HOME: join(root, 'cache'),
  XDG_CONFIG_HOME: join(root, 'config'),
  KIMI_CODE_HOME: join(root, 'no-home'),
  TZ: 'UTC',
});
afterAll(() => rmSync(root, { recursive: true, force: true }));

fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });
