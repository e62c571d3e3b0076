// A repair loses nothing, and hides nothing.
import {
  appendFileSync,
  chmodSync,
  chownSync,
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { copyFolder } from '../dist/base/system.js';
import { doctor, listSessions, restoreBundle, usageReport } from '../dist/index.js';
import { run } from './support/command.js';
import { digests, edit, readJson, readJsonl, ROOT, write } from './support/files.js';
import { codesOf, exported } from './support/home.js';
import { journal, metadata, native, T0, turn } from './support/journal.js';
import { binding, keyOf, newFolder, placedHome, TURNS } from './support/placed-home.js';
import { testOnPosix } from './support/systems.js';

const found = (report, list = 'problems') => [...new Set([report, ...report.sessions].flatMap((one) => one[list]))];
const codes = (report, list) => found(report, list).map(({ code }) => code);
const fix = (home, options) => doctor({ sources: [home], fix: true, ...options });
const TORN = '{"type":"usage.rec';
const LOST = { type: 'kimi_asr.lost_record' };
const killable = ['--require', join(ROOT, 'test/support/fault.cjs')];

/** Kills `doctor --fix` at each of its writes in turn, and gives the next run's home to `check`. */
async function killAtEachWrite(make, check) {
  for (let at = 1; ; at++) {
    const made = await make();
    const { status } = run(['doctor', made.home, '--fix'], { node: killable, env: { FAULT: 'kill', FAULT_AT: at } });
    if (status === 0) return expect(at).toBeGreaterThan(4);
    expect(codes(await fix(made.home))).toEqual([]);
    expect(readdirSync(made.home).filter((name) => name.startsWith('.kimi-asr'))).toEqual([]);
    await check(made);
  }
}

describe('damage that no crash leaves', () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
  const last = (change) => (text) => text.replace(/.+\n$/, (line) => `${change(line.trim())}\n`);
  test.each([
    ['saved as UTF-16', (text) => utf16(text.replaceAll('\n', '\r\n')), /UTF-16/],
    ['saved as UTF-16 with the high byte first', (text) => utf16(text).swap16(), /UTF-16/],
    ['with a line added in UTF-16', (text) => text + Buffer.from('{"type":"forked"}\n', 'utf16le'), /UTF-16/],
    ['with a record spread over lines', last((line) => JSON.stringify(JSON.parse(line), null, 2)), /over lines/],
    ['with a line that an editor wrapped', last((line) => `${line.slice(0, 30)}\n${line.slice(30)}`), /over lines/],
    ['with a comma too many', last((line) => line.replace(/}$/, ',}')), /by hand/],
    ['with a quote too many', last((line) => line.replace('":"', '":""')), /by hand/],
    ["with a merge's marker", last((line) => `<<<<<<< HEAD\n${line}`), /conflict marker/],
  ])('a journal %s is left alone, torn line and all, and the cause is named', async (_, harm, cause) => {
    const { home, wire } = placedHome();
    write(wire(), harm(readFileSync(wire(), 'utf8')));
    appendFileSync(wire(), `\n${TORN}\n`);
    const before = digests(home);
    const problem = { code: 'file-edited', file: wire(), fixable: false, message: expect.stringMatching(cause) };
    expect(found(await fix(home))).toMatchObject([problem]);
    expect(digests(home)).toEqual(before);
  });

  test.each([
    ['state', ({ state }) => state],
    ['index', ({ index }) => index],
    ["backup of Kimi's repair", ({ wire }) => write(`${wire()}.bak`, readFileSync(wire()))],
  ])('a %s in UTF-16 is left alone too', async (_, fileOf) => {
    const made = placedHome();
    const file = fileOf(made);
    write(file, utf16(readFileSync(file, 'utf8')));
    const before = digests(made.home);
    expect(found(await fix(made.home))).toMatchObject([{ code: 'file-edited', file }]);
    expect(digests(made.home)).toEqual(before);
  });
});

test('totals that lost a request stay incomplete after the repair, in the home and in its bundle', async () => {
  const { home, wire, records } = placedHome();
  const [head, lost] = [records.slice(0, 2), turn(9, 'Q9', 'A9')];
  write(wire(), journal([...head, `${'\0'.repeat(journal(lost).length)}\n`, ...TURNS]));
  const before = (await usageReport({ from: [home] })).totals;
  expect(codes(await fix(home), 'fixed')).toEqual(['torn-line']);
  const { bundle, report } = await exported(home);
  expect([report.errors, run(['validate', bundle]).status, run(['verify', bundle, home]).status]).toEqual([0, 0, 0]);
  for (const from of [[home], [bundle]]) {
    const { totals, diagnostics } = await usageReport({ from });
    expect([totals, totals.incomplete]).toEqual([before, true]);
    expect(diagnostics).toMatchObject([{ line: 3, message: 'history is missing here' }]);
  }
  expect(codesOf(await restoreBundle({ bundle, output: newFolder('other') }))).not.toContain('damage');
});

describe('a session that was moved while Kimi had it open', () => {
  const [LATER, CHILD] = [turn(3, 'Q3', 'A3'), [metadata(), ...turn(0, 'Second task', 'Report')]];
  async function split(later = LATER) {
    const [made, now] = [placedHome({ home: newFolder('张伟'), project: '/old/shop' }), newFolder('store')];
    const { home, dir: old, wire, state } = made;
    const stated = readJson(state);
    write(join(old, 'agents/main/plans/a.md'), 'First plan');
    await fix(home, { map: { '/old/shop': now } });
    const dir = join(home, 'sessions', keyOf(now), 'one');
    const first = readJsonl(join(dir, 'agents/main/wire.jsonl'));
    write(wire(), journal(later));
    write(wire('agent-1'), journal(CHILD));
    write(join(old, 'agents/main/plans/a.md'), 'Second plan');
    const agents = { ...stated.agents, 'agent-1': { type: 'sub', parentAgentId: 'main' } };
    write(state, JSON.stringify({ ...stated, agents, lastPrompt: 'Q3', updatedAt: T0 + 1e6 }));
    return { home, old, dir, now, first, main: join(dir, 'agents/main/wire.jsonl') };
  }

  test('is read and exported whole, with a warning, and the home is not written to', async () => {
    const { home, old, now, first } = await split();
    const before = digests(home);
    const { sessions, diagnostics } = await listSessions({ from: [home] });
    expect(sessions).toMatchObject([{ id: 'one', project: now, prompts: 6 }]);
    expect(diagnostics).toMatchObject([{ code: 'session-split', file: old }]);

    const { bundle } = await exported(home);
    expect(run(['verify', bundle, home]).status).toBe(0);
    const [{ dir }] = (await restoreBundle({ bundle, output: newFolder('other') })).sessions;
    expect(readJsonl(join(dir, 'agents/main/wire.jsonl'))).toEqual([...first, ...LATER]);
    expect(readJsonl(join(dir, 'agents/agent-1/wire.jsonl'))).toEqual(CHILD);
    expect(digests(home)).toEqual(before);
  });

  test('is joined by doctor, with the later state and both versions of another file', async () => {
    const { home, old, dir, now, first, main } = await split();
    expect(codes(await doctor({ sources: [home] }))).toEqual(['session-split']);
    const report = await fix(home);
    expect([codes(report), codes(report, 'fixed')]).toEqual([[], ['session-split']]);
    expect(readJsonl(main)).toEqual([...first, ...LATER]);
    expect(readJson(join(dir, 'state.json'))).toMatchObject({ cwd: now, lastPrompt: 'Q3', agents: { 'agent-1': {} } });
    const plans = ['a.md.before-move', 'a.md'].map((name) =>
      readFileSync(join(dir, 'agents/main/plans', name), 'utf8'),
    );
    expect(plans).toEqual(['First plan', 'Second plan']);
    expect(existsSync(dirname(old))).toBe(false);
  });

  test('has a torn line of its later part mended in the same run', async () => {
    const { home, first, main } = await split([...LATER, `${TORN}\n`]);
    expect(codes(await fix(home), 'fixed')).toEqual(['session-split', 'torn-line']);
    expect(readJsonl(main)).toEqual([...first, ...LATER, LOST]);
  });

  test('has an undo in its later part go back to the same record', async () => {
    const line = TURNS.length + 2;
    const undo = { branch: 'b1', base: { branch: 'main', line }, legacyUndoLine: line + LATER.length + 2 };
    const { home, main } = await split([...LATER, native('agent.switched', undo)]);
    await fix(home);
    const after = readJsonl(main);
    expect(after.slice(after.at(-1).base.line, -1)).toEqual(LATER);
    expect(after.at(-1).legacyUndoLine).toBe(after.length + 1);
  });

  test('counts nothing twice, wherever the repair is killed', () =>
    killAtEachWrite(split, ({ first, main }) => expect(readJsonl(main)).toEqual([...first, ...LATER])));

  test('is not made of two copies that both have a header', async () => {
    const { home, old, dir } = await split();
    rmSync(old, { recursive: true });
    copyFolder(dir, old);
    expect(codes(await fix(home))).toEqual(['session-twice', 'session-twice']);
  });
});

// Windows does not let a journal be replaced while a writer has it open.
testOnPosix('lines from a writer that had the journal open during a repair are found, and come back once', async () => {
  const { home, wire, records } = placedHome();
  const [fd, later] = [openSync(wire(), 'a'), turn(3, 'Q3', 'A3')];
  writeSync(fd, `${TORN}\n`);
  await fix(home);
  writeSync(fd, journal(later));
  closeSync(fd);
  expect(codes(await doctor({ sources: [home] }))).toEqual(['lines-left-behind']);
  await fix(home);
  expect(readJsonl(wire())).toEqual([...records, LOST, ...later]);

  write(wire(), journal(records));
  expect(codes(await doctor({ sources: [home] })), 'a journal that Kimi rewrote gets them again').toEqual([]);
});

test("a repair of Kimi's cut is finished by the next, wherever it is killed", () => {
  const later = turn(3, 'Q3', 'A3');
  const cut = () => {
    const made = placedHome();
    const [kept, lost] = [made.records.slice(0, 8), made.records.slice(8)];
    write(`${made.wire()}.bak`, journal([...kept, `${TORN}\n`, ...lost]));
    write(made.wire(), journal([...kept, ...later]));
    return made;
  };
  return killAtEachWrite(cut, ({ wire, records }) => {
    expect(readJsonl(wire())).toEqual([...records.slice(0, 8), LOST, ...records.slice(8), ...later]);
    expect(existsSync(`${wire()}.bak`)).toBe(false);
  });
});

testOnPosix('a mended file keeps its mode', async () => {
  const { home, wire } = placedHome();
  appendFileSync(wire(), `${TORN}\n`);
  chmodSync(wire(), 0o640);
  expect(codes(await fix(home), 'fixed')).toEqual(['torn-line']);
  expect(statSync(wire()).mode & 0o777).toBe(0o640);
});

test.runIf(process.getuid?.() === 0)("all that root writes into a person's home is that person's", async () => {
  const { home, wire, index } = placedHome({ project: '/old/shop' });
  appendFileSync(wire(), `${TORN}\n`);
  write(join(home, 'sessions/.index-cache/sessions.json'), '{}');
  rmSync(index);
  const paths = () => ['', ...readdirSync(home, { recursive: true })].map((name) => join(home, name));
  for (const path of paths()) chownSync(path, 1000, 1000);
  expect(codes(await fix(home, { map: { '/old/shop': newFolder('store') } }), 'fixed')).toHaveLength(2);
  expect(paths().filter((path) => statSync(path).uid !== 1000)).toEqual([]);
});

testOnPosix('a project that is now a link is named, with the map that mends it', async () => {
  const { home, project } = placedHome();
  const now = join(dirname(project), 'store');
  renameSync(project, now);
  symlinkSync(now, project);
  const message = expect.stringContaining(`--map ${project}=${now}`);
  expect(found(await fix(home))).toMatchObject([{ code: 'project-linked', message }]);
  expect(codes(await fix(home, { map: { [project]: now } }))).toEqual([]);
  const main = join(home, 'sessions', keyOf(now), 'one/agents/main/wire.jsonl');
  expect(readJsonl(main).at(-1).workspaceId).toBe(binding(now).workspaceId);
});

describe('turns that the provider refused', () => {
  const refused = (statusCode, message) =>
    native('turn.ended', { reason: 'failed', error: { message, details: { statusCode } } });
  const empty = (at) => refused(400, `400 The message at position ${at} has no content.`);
  test.each([
    ['the same refusal twice', [empty(9), empty(10)], ['turns-refused']],
    ['one refusal', [empty(9)], []],
    ['two refusals in other words', [empty(9), refused(400, '400 The image is too large.')], []],
    ['a limit', [refused(429, 'Slow down.'), refused(429, 'Slow down.')], []],
    ['a good turn after them', [empty(9), empty(10), native('turn.ended', { reason: 'completed' })], []],
    ['an undo after them', [empty(9), empty(10), native('context.undo', { count: 3 })], []],
  ])('%s', async (_, added, expected) => {
    const { home, wire } = placedHome();
    appendFileSync(wire(), journal(added));
    const problems = found(await doctor({ sources: [home] }));
    expect(problems.map(({ code }) => code)).toEqual(expected);
    for (const { message } of problems) expect(message).toMatch(/2 turns.*HTTP 400.*\/undo 3.*--format brief/);
  });
});

test('deleted projects are one line and one problem', () => {
  const { home, state } = placedHome();
  edit(state, (text) => text.slice(0, 20));
  for (let at = 0; at < 6; at++) placedHome({ home, id: `gone-${at}`, project: `/old/shop-${at % 5}` });
  const lines = run(['doctor', home]).stdout.split('\n');
  expect(lines.filter((line) => line.includes('/old/'))).toEqual([
    expect.stringMatching(/6 sessions of 5 projects that are gone \(.* and 2 more\).*--map/),
  ]);
  expect(lines).toContain('Checked 7 sessions: 2 problems.');
});
