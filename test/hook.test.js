// Kimi fires `Stop` for subagents too. `npm run test:kimi` has the real thing.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratch } from './support/files.js';
import { makeHome } from './support/home.js';
import { begin, call, end, native, result } from './support/journal.js';

const waiting = [begin('a'), call('a', '1', 'Agent', {}), call('a', '2', 'Agent', {}), result('1', 'Done.')];

test.each([
  ['Stop', 'waits for a subagent', waiting, false],
  ['Interrupt', 'waits for a subagent', waiting, true],
  ['Stop', 'has ended the step', [...waiting, end('a')], true],
  ['Stop', 'was cancelled', [...waiting, native('turn.ended', { reason: 'cancelled' })], true],
  ['Stop', 'runs another tool', [begin('a'), call('a', '1', 'Skill', { name: 'Agent' })], true],
])('%s, when the main agent %s', (event, _, main, exports) => {
  const bundle = scratch('bundle');
  const { status } = spawnSync(process.execPath, [join(ROOT, 'dist/cli/main.js'), 'export', '--hook', '-o', bundle], {
    input: JSON.stringify({ hook_event_name: event, session_id: 'one' }),
    env: { ...process.env, KIMI_CODE_HOME: makeHome({ one: main }) },
  });
  expect([status, existsSync(join(bundle, 'bundle.json'))]).toEqual([0, exports]);
});
