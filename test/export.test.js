// The bundle and the report of a first export.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, run } from './support/command.js';
import { copyOf, digests, fixture, linesOf, SAMPLE, scratch, sha256 } from './support/files.js';
import { exported, KIMI, manifestOf } from './support/home.js';
import { IS_WINDOWS, testOnLinux, testOnPosix } from './support/systems.js';

const CAPTURES = fixture('captures/2.1.0');

test('the bytes depend on no job count, location, locale or time zone', () => {
  const [first, ...others] = [
    [CAPTURES, '1', {}],
    [CAPTURES, '1', {}],
    [CAPTURES, '4', {}],
    [copyOf(CAPTURES, '别处'), '2', { TZ: 'Asia/Shanghai', LC_ALL: 'tr_TR.UTF-8' }],
  ].map(([source, jobs, env]) => {
    const bundle = scratch();
    const { status, json } = run(['export', source, '-o', bundle, '--jobs', jobs, '--json'], { env });
    expect([status, json.diagnostics.filter(({ severity }) => severity === 'error')]).toEqual([0, []]);
    return digests(bundle);
  });
  expect(Object.keys(first).length).toBeGreaterThan(15);
  for (const other of others) expect(other).toEqual(first);
});

test('the manifest has the digest and count of each stream, and all is private', async () => {
  const { bundle, report } = await exported(SAMPLE, { verbatim: true });
  const { formatVersion, producer, sessions } = manifestOf(bundle);
  expect([formatVersion, producer.name, sessions.length]).toEqual(['0.1', 'kimi-asr', 5]);
  for (const entry of sessions) {
    const path = `sessions/${entry.namespace}/${entry.sessionId}.jsonl`;
    const digest = { alg: 'sha256', value: sha256(readFileSync(join(bundle, path))) };
    expect(entry).toMatchObject({ agent: KIMI, path, digest, recordCount: linesOf(join(bundle, path)).length });
  }
  expect(report.records).toBe(sessions.reduce((total, { recordCount }) => total + recordCount, 0));
  // Windows has no modes.
  if (IS_WINDOWS) return;
  for (const path of ['', ...readdirSync(bundle, { recursive: true })]) {
    const stats = statSync(join(bundle, path));
    expect(stats.mode & 0o777, path).toBe(stats.isDirectory() ? 0o700 : 0o600);
  }
});

test('--json prints the report', () => {
  const counts = [
    'streams',
    'records',
    'errors',
    'notices',
    'gaps',
    'unidentifiedSources',
    'unchanged',
    'uncommittedBytes',
    'redactions',
  ];
  const { status, json, stderr } = run(['export', SAMPLE, '-o', scratch(), '--json']);
  expect([status, stderr]).toEqual([0, '']);
  for (const name of counts) expect(json[name], name).toBeTypeOf('number');
  expect(json).toMatchObject({ losses: { request_projection: 5 }, selection: { unassigned: 'all' } });
  expect(Object.keys(json.diagnostics[0])).toEqual(['severity', 'code', 'file', 'line', 'message']);
});

test('the summary goes to stderr, and --quiet prints only problems', () => {
  expect(run(['export', SAMPLE, '-o', scratch()])).toMatchObject({
    stdout: '',
    stderr: expect.stringMatching(/✓ 3 sessions in .*\n +Archive +redacted, profile registry\n +Journals +5 converted/),
  });
  expect(run(['export', SAMPLE, '-o', scratch(), '--quiet'])).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect(run(['export', SAMPLE, scratch('gone'), '-o', scratch(), '-q'])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: .*gone: does not exist\n$/),
  });
});

// `script` lends the command a terminal; its flags are those of util-linux.
testOnLinux('a terminal gets a progress bar', () => {
  const command = [process.execPath, BIN, 'export', SAMPLE, '-o', scratch()].map((word) => `'${word}'`).join(' ');
  expect(execFileSync('script', ['-qec', command, '/dev/null'], { encoding: 'utf8' })).toMatch(
    /░+ \d+%.* MB[^]*3 sessions/,
  );
});

testOnPosix('a closed pipe ends quietly', () => {
  const script = '{ "$@"; echo "exit $?" >&2; } | true';
  expect(run(['search', 'e', '--from', SAMPLE, '--json'], { via: ['sh', '-c', script, 'sh'] }).stderr).toBe('exit 0\n');
});
