// What can be named as a source, what is selected, and what is said when something is wrong.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exportBundle, listSessions } from '../dist/index.js';
import { run } from './support/command.js';
import { allText, copyOf, digests, edit, filesIn, scratch, write } from './support/files.js';
import { append, codesOf, dirOf, exported, makeHome, manifestOf, wireOf } from './support/home.js';
import { at, journal, metadata, prompt, T0 } from './support/journal.js';
import { IS_WINDOWS, testOnLinux, testOnPosix } from './support/systems.js';
import { makeZip } from './support/zip.js';

const twoSessions = () => makeHome({ one: [prompt('First')], two: [prompt('Second')] });
const idsIn = (bundle) => manifestOf(bundle).sessions.map(({ namespace }) => namespace);

function exportOf(source, options) {
  const bundle = scratch();
  return Object.assign(run(['export', source, '-o', bundle], options), { bundle });
}

describe('source forms', () => {
  test.each([
    ['a home', (home) => home, ['one', 'two']],
    ['a folder above it', dirname, ['one', 'two']],
    ['its sessions folder', (home) => join(home, 'sessions'), ['one', 'two']],
    ["a project's folder", (home) => dirname(dirOf(home)), ['one', 'two']],
    ['a container', dirOf, ['one']],
    ['a folder inside a container', (home) => dirname(wireOf(home)), ['one']],
    ['a journal', wireOf, ['one']],
    ['a container that was copied out and renamed', (home) => copyOf(dirOf(home), 'backup'), ['one']],
    ...(IS_WINDOWS
      ? []
      : [['a link to a home', (home) => (symlinkSync(home, `${home}-link`), `${home}-link`), ['one', 'two']]]),
  ])('%s', async (_, source, ids) => {
    expect(idsIn((await exported(source(twoSessions()))).bundle)).toEqual(ids);
  });

  test('the default is $KIMI_CODE_HOME, else ~/.kimi-code', () => {
    const home = makeHome({ one: [prompt('Hi')] }, scratch('.kimi-code'));
    for (const env of [
      { KIMI_CODE_HOME: home },
      { KIMI_CODE_HOME: '', HOME: dirname(home), USERPROFILE: dirname(home) },
    ])
      expect(run(['list', '--json'], { env }).json.sessions).toMatchObject([{ id: 'one' }]);
  });

  test("a home's other folders are not searched, and its credentials never travel", async () => {
    const home = twoSessions();
    makeHome({ nested: [metadata()] }, join(home, 'backup'));
    for (const path of ['credentials/key.json', 'config.toml', 'mcp.json']) write(join(home, path), 'private');
    const { bundle } = await exported(home, { verbatim: true });
    expect([idsIn(bundle), allText(bundle).includes('private')]).toEqual([['one', 'two'], false]);
  });

  test('a zip takes its ID from its manifest, and leaves nothing unpacked', async () => {
    const zip = await makeZip();
    expect((await exported(zip)).stream('zipped')[0]).toMatchObject({ namespace: 'zipped', title: 'From a zip' });
    expect((await listSessions({ from: [zip] })).sessions).toMatchObject([{ id: 'zipped', prompts: 1 }]);
    expect(readdirSync(tmpdir()).filter((name) => name.startsWith('kimi-asr-zip'))).toEqual([]);
  });

  test('a container met twice counts once, as the copy that extends the other', async () => {
    const old = makeHome({ one: [prompt('First')] });
    const grown = copyOf(old);
    append(grown, [prompt('More')]);
    for (const sources of [
      [old, grown],
      [grown, old],
    ]) {
      const { report, stream } = await exported(old, { sources });
      expect([report.streams, report.errors, stream().filter(({ role }) => role).length]).toEqual([1, 0, 2]);
    }
  });

  test('of two copies that conflict the later is used, with exit 1', () => {
    const copy = (words, updatedAt) => makeHome({ one: { lanes: { main: [prompt(words)] }, state: { updatedAt } } });
    const bundle = scratch();
    const { status, json } = run(['export', copy('Later', T0 + 1), copy('Earlier', T0), '-o', bundle, '--json']);
    expect([status, codesOf(json), allText(bundle).includes('Later')]).toEqual([
      1,
      ['conflicting-copies', 'superseded'],
      true,
    ]);
  });
});

describe('selection', () => {
  const dated = (day, cwd) => {
    const time = `2026-03-${day}T20:00:00Z`;
    return {
      lanes: { main: at(time, [prompt('Hi')]) },
      state: { cwd, createdAt: Date.parse(time), updatedAt: Date.parse(time) },
    };
  };
  const home = makeHome({
    session_aa1: dated('01', '/p/shop'),
    session_aa2: dated('10', '/p/shop/web'),
    session_bb3: dated('20', 'C:\\P\\Shopping'),
  });

  test.each([
    [['--session', 'session_aa1', '--session', 'bb'], '13'],
    [['--project', '/p/shop/'], '12'],
    [['--project', 'c:/p/shopping'], '3'],
    [['--since', '2026-03-10'], '23'],
    [['--until', '2026-03-10'], '12'],
    [['--until', '2026-03-10', '--timezone', 'Asia/Shanghai'], '1'],
    [['--since', '2026-03-02', '--until', '2026-03-20T19:59'], '2'],
  ])('%j', (flags, expected) => {
    const bundle = scratch();
    run(['export', home, '-o', bundle, ...flags]);
    expect(
      idsIn(bundle)
        .map((id) => id.at(-1))
        .join(''),
    ).toBe(expected);
    const listed = run(['list', '--from', home, '--json', ...flags]).json.sessions;
    expect(listed.map(({ id }) => id).sort()).toEqual(idsIn(bundle));
  });

  test.each([
    [['--session', 'aa'], 'is ambiguous: it matches 2 sessions'],
    [['--session', 'zz'], 'no session matches "zz"'],
    [['--project', '/elsewhere'], 'no session matches the selection'],
    [['--since', '2026-02-30'], 'is not a time'],
    [['--since', '01/02/2026'], 'is not a time'],
    [['--timezone', 'Mars/Olympus'], 'unknown time zone'],
    [['--profile', '0.2'], 'Allowed choices are registry, 0.1'],
    [['--jobs', '0'], 'whole number from 1'],
  ])('%j is a wrong call', (flags, message) => {
    const bundle = scratch();
    expect(run(['export', home, '-o', bundle, ...flags])).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
    expect(existsSync(bundle)).toBe(false);
  });
});

describe('when something is wrong', () => {
  function pythonHome() {
    const home = scratch('.kimi');
    write(join(home, 'kimi.json'), '{}');
    const dir = join(home, 'sessions', '0'.repeat(32), 'a-uuid');
    for (const name of ['context.jsonl', 'wire.jsonl', 'state.json'])
      write(join(dir, name), '{"timestamp":1,"message":{"type":"TurnBegin"}}\n');
    return home;
  }

  test.each([
    ['a missing path', () => scratch('missing'), /missing: does not exist/],
    ['an empty folder', () => dirname(scratch()), /no Kimi Code sessions found in/],
    ['a Python kimi-cli home', pythonHome, /\.kimi: belongs to the Python kimi-cli.*different format/],
    [
      'a journal outside the layout',
      () => write(scratch('wire.jsonl'), journal([metadata()])),
      /wire\.jsonl: has no session or agent identity/,
    ],
    ['a file that is no zip', () => write(scratch('a.zip'), 'text'), /a\.zip: .*not a zip file/],
  ])('%s: exit 2 alone, and it hides no other session', (_, make, message) => {
    const source = make();
    expect(exportOf(source)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect(run(['list', '--from', source]).status).toBe(2);
    expect(run(['export', source, twoSessions(), '-o', scratch(), '--json']).json.streams).toBe(2);
  });

  test.each([
    [
      'a broken state.json',
      (home) => edit(join(dirOf(home), 'state.json'), (all) => all.slice(0, 20)),
      1,
      /one[/\\]state\.json: is not valid JSON/,
    ],
    ['an empty state.json', (home) => write(join(dirOf(home), 'state.json'), ''), 1, /one[/\\]state\.json: is empty/],
    [
      'no state.json',
      (home) => rmSync(join(dirOf(home), 'state.json')),
      0,
      /warning: .*one[/\\]state\.json: is missing/,
    ],
    [
      'a damaged index',
      (home) => edit(join(home, 'session_index.jsonl'), (all) => `${all}{"sessi\n`),
      0,
      /warning: .*session_index\.jsonl:3: this row is not valid JSON/,
    ],
    ['no index', (home) => rmSync(join(home, 'session_index.jsonl')), 0, /^✓ 2 sessions/],
    [
      'stray .DS_Store files',
      (home) =>
        ['', '/..', '/../..', '/agents', '/agents/main'].map((path) => write(`${dirOf(home)}${path}/.DS_Store`, '\0')),
      0,
      /^✓ 2 sessions/,
    ],
  ])('%s hides no session', (_, damage, status, message) => {
    const home = twoSessions();
    damage(home);
    const result = exportOf(home);
    expect(result).toMatchObject({ status, stderr: expect.stringMatching(message) });
    expect(idsIn(result.bundle)).toEqual(['one', 'two']);
    expect(run(['validate', result.bundle]).status).toBe(0);
    expect(run(['list', '--from', home, '--json']).json.sessions).toHaveLength(2);
  });

  // Root needs Linux's setpriv for it.
  (process.getuid?.() === 0 ? testOnLinux : testOnPosix).each([
    ['journal', wireOf],
    ['folder', dirOf],
  ])('an unreadable %s is named, with exit 1', (_, pathIn) => {
    const home = twoSessions();
    chmodSync(pathIn(home), 0);
    // Root reads anything, unless it gives that right up.
    const via = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];
    const [result, listed] = [exportOf(home, { via }), run(['list', '--from', home], { via })];
    chmodSync(pathIn(home), 0o700);
    for (const { status, stderr } of [result, listed])
      expect([status, stderr]).toEqual([1, expect.stringMatching(/error: .*\/one.*: permission denied/)]);
    expect(idsIn(result.bundle)).toEqual(['two']);
  });

  test('unidentified sources are counted in the report', async () => {
    const home = twoSessions();
    write(join(home, 'sessions/wire.jsonl'), journal([metadata()]));
    expect((await exported(home)).report).toMatchObject({ streams: 2, unidentifiedSources: 1 });
  });
});

describe('nothing is read or written elsewhere', () => {
  testOnPosix('a FIFO or a link in place of a file is reported, and does not hang the run', () => {
    const home = makeHome({ one: [], two: [], three: [], four: [prompt('Hi')] });
    const outside = write(scratch(), journal([prompt('private')]));
    for (const path of [wireOf(home), join(dirOf(home, 'three'), 'state.json'), join(home, 'session_index.jsonl')]) {
      rmSync(path);
      execFileSync('mkfifo', [path]);
    }
    rmSync(wireOf(home, 'two'));
    symlinkSync(outside, wireOf(home, 'two'));
    symlinkSync(dirname(outside), join(dirOf(home, 'four'), 'media'));
    symlinkSync(home, join(home, 'sessions/loop'));
    const bundle = scratch();
    const { status, json } = run(['export', home, '-o', bundle, '--verbatim', '--json']);
    expect([status, idsIn(bundle), allText(bundle).includes('private')]).toEqual([1, ['four', 'three'], false]);
    const named = new Set(json.diagnostics.map(({ file }) => file));
    for (const path of [
      wireOf(home),
      wireOf(home, 'two'),
      join(dirOf(home, 'four'), 'media'),
      join(home, 'sessions/loop'),
    ])
      expect(named).toContain(path);
    expect(json.errors).toBe(3);
    for (const view of [['list'], ['search', 'private']])
      expect(run([...view, '--from', home])).toMatchObject({
        status: 1,
        stdout: expect.not.stringContaining('private'),
      });
  });

  test('IDs are encoded before they become file names', async () => {
    const ids = ['../../escape', '..', 'CON', 'con', 'a\nb', '会话', 'x'.repeat(300)];
    const sources = await Promise.all(ids.map((id) => makeZip([], id)));
    const { bundle } = await exported('', { sources });
    expect(idsIn(bundle).sort()).toEqual(ids.toSorted());
    expect(readdirSync(dirname(bundle))).toEqual(['bundle']);
    expect(new Set(readdirSync(join(bundle, 'sessions')).map((name) => name.toLowerCase())).size).toBe(ids.length);
  });

  const patched = async (entries, change) => {
    const zip = await makeZip(entries);
    writeFileSync(zip, change(readFileSync(zip)));
    return zip;
  };
  const replacing = (from, to) => (bytes) => Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');
  const declaring = (size) => (bytes) => {
    for (let at = bytes.indexOf('PK\x01\x02'); at >= 0; at = bytes.indexOf('PK\x01\x02', at + 1))
      bytes.writeUInt32LE(size, at + 24);
    return bytes;
  };

  test.each([
    ['climbs out', () => patched([['xx/escape', 'x']], replacing('xx/escape', '../escape')), /invalid relative path/],
    ['has an absolute name', () => patched([['xescape', 'x']], replacing('xescape', '/escape')), /absolute path/],
    ['has a name twice', () => makeZip([['state.json', '{}']]), /holds "state.json" twice/],
    [
      'was changed',
      () => patched([['a', 'plum', { compress: false }]], replacing('plum', 'pear')),
      /fails its checksum/,
    ],
    ['holds more than it declares', () => patched([], declaring(4)), /too many bytes/],
    ['declares more than 4 GiB', () => patched([], declaring(2 ** 31)), /limit of 4 GiB/],
  ])('a zip that %s is refused', async (_, make, message) => {
    const temporary = scratch('tmp');
    mkdirSync(temporary);
    const result = exportOf(await make(), { env: { TMPDIR: temporary }, node: ['--max-old-space-size=64'] });
    expect(result).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
    expect(readdirSync(temporary)).toEqual([]);
  });

  test('a zip with more than 100,000 entries is refused by its count alone', async () => {
    const zip = await patched([], (bytes) => {
      const end = Buffer.alloc(56 + 20);
      end.write('PK\x06\x06');
      end.writeBigUInt64LE(100_001n, 32);
      end.write('PK\x06\x07', 56);
      end.writeBigUInt64LE(BigInt(bytes.length - 22), 64);
      return Buffer.concat([bytes.subarray(0, -22), end, bytes.subarray(-22).fill(0xff, 8, 20)]);
    });
    expect(exportOf(zip).stderr).toContain('limit of 100,000 entries');
  });

  test('a link in a zip is skipped', async () => {
    const { report, bundle } = await exported(await makeZip([['media/link', '/etc', { mode: 0o120777 }]]), {
      verbatim: true,
    });
    expect([codesOf(report).sort(), allText(bundle).includes('media/link')]).toEqual([
      ['not-followed', 'verbatim'],
      false,
    ]);
  });

  test('output inside the source, or into a folder that is not an archive, is refused', async () => {
    const home = twoSessions();
    const before = digests(home);
    if (!IS_WINDOWS) symlinkSync(home, `${home}-link`);
    for (const [source, output] of [
      [home, join(home, 'out')],
      ...(IS_WINDOWS ? [] : [[home, `${home}-link/out`]]),
      [dirOf(home), join(home, 'out')],
    ])
      await expect(exportBundle({ sources: [source], output })).rejects.toThrow('is inside the source');
    const occupied = dirname(write(scratch('notes.txt'), 'mine'));
    await expect(exportBundle({ sources: [home], output: occupied })).rejects.toThrow(
      'is not empty and is not an archive',
    );
    expect([digests(home), filesIn(occupied)]).toEqual([before, ['notes.txt']]);
  });

  testOnPosix('a link in a bundle is not written through', async () => {
    const { home, bundle } = await exported(twoSessions());
    const outside = scratch();
    cpSync(join(bundle, 'sessions/one'), outside, { recursive: true });
    rmSync(join(bundle, 'sessions/one'), { recursive: true });
    symlinkSync(outside, join(bundle, 'sessions/one'));
    const before = digests(outside);
    append(home, [prompt('More')]);
    expect(run(['export', home, '-o', bundle])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('symbolic link'),
    });
    expect(digests(outside)).toEqual(before);
  });
});
