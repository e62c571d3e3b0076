import { chmodSync, existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { forgetSessions, listSessions, readSettings } from '../dist/index.js';
import { run } from './support/command.js';
import { allText, scratch, write } from './support/files.js';
import { makeHome, manifestOf, streamPath } from './support/home.js';
import { tokens, turn } from './support/journal.js';
import { stateWith } from './support/secrets.js';
import { testOnPosix } from './support/systems.js';

/** A user with these settings, whose default home holds `one` and `two`. */
function userWith(toml) {
  const HOME = dirname(scratch());
  const home = makeHome({
    one: turn(0, 'Ticket ACME-1234 on plums', 'A', { usage: tokens(1_000_000, 0) }),
    two: turn(0, 'Pears', 'B', { usage: tokens(1_000_000, 0) }),
  });
  const file = write(join(HOME, 'config/kimi-asr/config.toml'), toml);
  chmodSync(file, 0o600);
  const env = {
    HOME,
    USERPROFILE: HOME,
    XDG_CONFIG_HOME: join(HOME, 'config'),
    XDG_STATE_HOME: stateWith(),
    KIMI_CODE_HOME: home,
  };
  return { file, home, archive: join(HOME, 'archive'), kimiAsr: (args, more) => run(args, { env, ...more }) };
}

const idsIn = ({ json }) => json.sessions.map(({ id }) => id).sort();

test('the archive, the installation and a rule are given once, and --redact adds to them', () => {
  const { archive, kimiAsr } = userWith('archive = "~/archive"\ninstallation = "desk"\nredact = ["ACME-[0-9]+"]\n');
  expect(kimiAsr(['export', '--redact', 'plums']).status).toBe(0);
  expect(manifestOf(archive).sessions[0].namespace).toBe('["desk","one"]');
  expect(allText(archive)).toMatch(/Ticket \[REDACTED:\w+\] on \[REDACTED/);
  expect(kimiAsr(['verify']).status).toBe(0);
  expect(kimiAsr(['restore', '-o', scratch()]).status).toBe(0);
});

test('a flag beats the settings, and --no-config ignores them', () => {
  const { archive, kimiAsr } = userWith('archive = "~/archive"\nredact = ["ACME-[0-9]+"]\n');
  const other = scratch();
  expect(kimiAsr(['export', '-o', other, '--verbatim']).status).toBe(0);
  expect([existsSync(archive), allText(other).includes('ACME-1234')]).toEqual([false, true]);
  expect(kimiAsr(['list']).stdout).not.toContain('ACME-1234');
  expect(kimiAsr(['list', '--no-config']).stdout).toContain('ACME-1234');
  expect(kimiAsr(['export', '--no-config'])).toMatchObject({ status: 2, stderr: expect.stringContaining('-o') });
});

test('the reading commands read the archive beside the home, and after it', () => {
  const { home, kimiAsr } = userWith('archive = "~/archive"\n');
  kimiAsr(['export']);
  makeHome({ three: turn(0, 'Q', 'A') }, home);
  rmSync(join(home, 'sessions/wd_shop_e828acfc792e/one'), { recursive: true });
  expect(idsIn(kimiAsr(['list', '--json']))).toEqual(['one', 'three', 'two']);
  expect(idsIn(kimiAsr(['list', '--json', '--from', home]))).toEqual(['three', 'two']);
  rmSync(home, { recursive: true });
  expect(kimiAsr(['list', '--json'])).toMatchObject({ status: 0, json: { sessions: { length: 2 } } });
});

test('an archive that is not there draws a warning', () => {
  const { archive, kimiAsr } = userWith('archive = "~/archive"\n');
  expect(kimiAsr(['usage', '--json'])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining(`warning: ${archive}: `),
  });
  kimiAsr(['export']);
  expect(kimiAsr(['usage', '--json']).stderr).not.toContain('warning');
});

test('sources stand in for the default home', () => {
  const { kimiAsr } = userWith(`sources = ['${makeHome({ far: turn(0, 'Q', 'A') })}']\n`);
  expect(idsIn(kimiAsr(['list', '--json']))).toEqual(['far']);
  expect(kimiAsr(['export', '-o', scratch(), '--json']).json.containers).toBe(1);
});

test('prices come from the settings unless --prices is given', () => {
  const { kimiAsr } = userWith('\uFEFF[prices]\r\ncoder-1 = { input = 2, output = 0 }\r\n');
  expect(kimiAsr(['usage', '--json']).json.totals.cost).toBe(4);
  const prices = write(scratch(), '{"coder-1": {"input": 3, "output": 0}}');
  expect(kimiAsr(['usage', '--json', '--prices', prices]).json.totals.cost).toBe(6);
});

test.each([
  ['# redakt\n\nredakt = ["x"]\n', ':3: redakt is not a setting'],
  ['archive = "a"\nredact = "hunter2"\n', ':2: redact must be a list'],
  ['\nredact = ["ok", "hunter2("]\n', ':2: redact rule 2 is not a valid regular expression'],
  ['\n\nredact = ["hunter2\n', ':3: Invalid TOML'],
  ['redact = ["\\bhunter2\\b"]\n', ':1: redact rule 1 holds a backspace'],
  ['redact = ["hunter2\\d"]\n', ':1: Invalid TOML document: unrecognised escape sequence; put text that has'],
  ['archive = "$HOME/archive"\n', ':1: archive begins with a variable'],
  ['archive = 7\n', ':1: archive must be text'],
  ['[prices]\na = "b"\n"k.1" = { input = nan, output = 1 }\n', ':3: prices.k.1 must be'],
  ['[prices]\nredact = ["hunter2"]\n', ':2: prices.redact is in the wrong place'],
  ['[map]\nshop = "/home/me/shop"\n', ':2: map.shop must be named by an absolute path'],
])('%j is refused with its line, and without its value', (toml, message) => {
  const { status, stderr } = userWith(toml).kimiAsr(['list']);
  expect([status, stderr]).toEqual([2, expect.stringContaining(`config.toml${message}`)]);
  expect(stderr).not.toContain('hunter2');
});

testOnPosix('rules in a file that others can read draw a warning', () => {
  const { file, kimiAsr } = userWith('redact = ["hunter2"]\n');
  expect(kimiAsr(['list']).stderr).toBe('');
  chmodSync(file, 0o644);
  expect(kimiAsr(['list'])).toMatchObject({ status: 0, stderr: expect.stringContaining('read by other users') });
});

test('the library reads the settings only when asked', async () => {
  const file = write(join(process.env.XDG_CONFIG_HOME, 'kimi-asr/config.toml'), 'redact = ["plums"]\n');
  const { sessions } = await listSessions({ from: [makeHome({ one: turn(0, 'plums', 'A') })] });
  expect([sessions[0].title, (await readSettings()).redact]).toEqual(['plums', ['plums']]);
  rmSync(file);
});

test('--hook exports the session that Kimi names, never one that was forgotten, and never exits with 2', async () => {
  const { archive, kimiAsr } = userWith('archive = "~/archive"\n');
  const hook = (input) => kimiAsr(['export', '--hook'], { input });
  expect(hook('{"session_id":"two"}')).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect(manifestOf(archive).sessions).toMatchObject([{ namespace: 'two' }]);
  await forgetSessions(archive, ['two']);
  expect([hook('{"session_id":"two"}').status, existsSync(streamPath(archive, 'two'))]).toEqual([0, false]);
  expect([hook('{"session_id":"absent"}').status, hook('').status]).toEqual([1, 1]);
});
