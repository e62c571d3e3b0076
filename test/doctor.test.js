import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { doctor, restoreBundle } from '../dist/index.js';
import { run } from './support/command.js';
import { copyOf, digests, edit, linesOf, readJson, readJsonl, ROOT, slashed, write } from './support/files.js';
import { codesOf, exported } from './support/home.js';
import { begin, journal, metadata, native, part, prompt, T0, turn } from './support/journal.js';
import { binding, keyOf, newFolder, placedHome, TURNS } from './support/placed-home.js';
import { asTyped, testOnPosix } from './support/systems.js';

const found = (report, list = 'problems') => [...new Set([report, ...report.sessions].flatMap((one) => one[list]))];
const codes = (report, list) => found(report, list).map(({ code }) => code);
const line = (record) => JSON.stringify(record);
const TORN = '{"type":"usage.rec';
const LOST = { type: 'kimi_asr.lost_record' };

const contentsOf = (home) => Object.keys(digests(home)).map((path) => readFileSync(join(home, path), 'latin1'));

/** Holds all that `--fix` promises, and returns the problems that were found. */
async function mend(home, options) {
  const before = digests(home);
  const originals = contentsOf(home);
  const looked = await doctor({ sources: [home], ...options });
  expect(digests(home), 'a look wrote something').toEqual(before);
  expect(looked.ok).toBe(false);

  const mended = await doctor({ sources: [home], fix: true, ...options });
  expect([found(mended), found(mended, 'fixed')]).toEqual([[], found(looked)]);
  const after = digests(home);
  const isKept = (original) => contentsOf(home).some((text) => text.startsWith(original));
  expect(
    originals.filter((original) => !isKept(original)),
    'an original is lost',
  ).toEqual([]);
  for (const kept of mended.keptIn) expect(slashed(relative(home, kept))).toMatch(/^kimi-asr-replaced\//);

  expect(await doctor({ sources: [home], fix: true, ...options })).toMatchObject({ ok: true, keptIn: [] });
  expect(digests(home), 'a second run wrote something').toEqual(after);
  return found(looked);
}

test.each([1, 2])('a sound session of engine %i has no problem, and --fix writes nothing', async (engine) => {
  const { home, dir } = placedHome({ engine });
  const before = digests(home);
  const { status, json } = run(['doctor', home, '--fix', '--json']);
  expect([status, json.sessions]).toEqual([0, [{ id: 'one', dir, problems: [], fixed: [] }]]);
  expect(digests(home)).toEqual(before);
});

describe('a journal', () => {
  const [first, second] = [prompt('First'), prompt('Second')];
  test.each([
    ['a torn line', `${TORN}\n${line(first)}\n`, 'torn-line', [LOST, first]],
    ['a record glued to a torn one', `${TORN}${line(first)}\n`, 'glued-line', [LOST, first]],
    ['a torn record glued to a whole one', `${line(first)}${TORN}\n`, 'glued-line', [first, LOST]],
    ['two whole records on a line', `${line(first)}${line(second)}\n`, 'glued-line', [first, second]],
    ['a record between two torn ones', `${TORN}${line(first)}${TORN}\n`, 'glued-line', [LOST, first, LOST]],
    ['zeros from a crash', `\0\0\0\0${line(first)}\n`, 'glued-line', [LOST, first]],
    ['a torn end', TORN, 'torn-line', [LOST]],
    ['a whole end without a line end', line(first), 'line-end-missing', [first]],
    ['a tear just after a nested object', `${line(first).split('],')[0]}\n`, 'torn-line', [LOST]],
  ])('with %s keeps every whole record', async (_, added, code, whole) => {
    const { home, wire, records } = placedHome();
    appendFileSync(wire(), added);
    expect(await mend(home)).toMatchObject([{ code, file: wire(), line: records.length + 1, fixable: true }]);
    expect(readJsonl(wire())).toEqual([...records, ...whole]);
  });

  test('loses no whole record, wherever lines are torn or glued', async () => {
    const harm = fc.record({ at: fc.nat(5), kept: fc.double({ min: 0.05, max: 1, noNaN: true }), ends: fc.boolean() });
    const prompts = ['a', 'b {"type":"x"}', '中文', 'd\n', 'e "', 'f \\'].map((text) => line(prompt(text)));
    await fc.assert(
      fc.asyncProperty(fc.uniqueArray(harm, { minLength: 1, selector: ({ at }) => at }), async (harms) => {
        fc.pre(harms.some(({ kept, ends }) => kept < 1 || !ends));
        const { home, wire } = placedHome();
        const before = linesOf(wire());
        const pieces = prompts.map((text, index) => {
          const { kept = 1, ends = true } = harms.find(({ at }) => at === index) ?? {};
          return { text: text.slice(0, Math.floor(text.length * kept)), ends };
        });
        appendFileSync(wire(), pieces.map(({ text, ends }) => text + (ends ? '\n' : '')).join(''));
        await mend(home);
        expect(linesOf(wire()).filter((text) => text !== line(LOST))).toEqual([
          ...before,
          ...prompts.filter((text, at) => pieces[at].text === text),
        ]);
      }),
      { numRuns: 60 },
    );
  });

  test('of a subagent is looked at too, and one saved with CRLF is sound', async () => {
    const { home, wire } = placedHome();
    edit(wire(), (text) => text.replaceAll('\n', '\r\n'));
    appendFileSync(wire('agent-0'), `${TORN}\n`);
    expect(await mend(home)).toMatchObject([{ file: wire('agent-0') }]);
  });

  test.each([
    ['empty', (path) => write(path, '')],
    ['missing', rmSync],
  ])('that is %s is named, unless the session was never used', async (_, harm) => {
    const { home, wire, state } = placedHome();
    harm(wire());
    const before = digests(home);
    const problems = found(await doctor({ sources: [home], fix: true }));
    expect(problems).toMatchObject([{ code: 'journal-lost', file: wire(), fixable: false }]);
    expect(digests(home)).toEqual(before);

    rmSync(dirname(wire('agent-0')), { recursive: true });
    edit(state, (text) => text.replace('Taxes', 'New Session'));
    expect(codes(await doctor({ sources: [home] }))).toEqual([]);
  });

  test('of the first engine gets its header back', async () => {
    const { home, wire, records } = placedHome({ engine: 1 });
    write(wire(), journal(records.slice(1)));
    expect(await mend(home)).toMatchObject([{ code: 'header-missing' }]);
    expect(readJsonl(wire())).toEqual(records);
  });

  test('gets the beginning of a step back, without which Kimi drops the reply', async () => {
    const { home, wire, records } = placedHome();
    const reply = native('context.append_loop_event', { event: { ...part('s9', 'A').event, turnId: '3', step: 1 } });
    appendFileSync(wire(), journal([`${TORN}\n`, reply]));
    await mend(home);
    expect(readJsonl(wire())).toEqual([...records, LOST, begin('s9', 1, '3'), reply]);
  });

  test('keeps the numbers of its records, where a later undo counts on them', async () => {
    const { home, wire, records } = placedHome();
    const at = records.length + 3;
    const undo = native('agent.switched', { branch: 'b1', base: { branch: 'main', line: 8 }, legacyUndoLine: at + 1 });
    appendFileSync(wire(), journal([`${TORN}\n`, first, undo]));
    await mend(home);
    expect(readJsonl(wire())[at - 1]).toEqual(undo);
    expect(codesOf((await exported(home)).report)).not.toContain('unknown-type');
  });
});

describe("a journal that Kimi's repair cut", () => {
  function cut(later = []) {
    const made = placedHome();
    const [kept, lost] = [made.records.slice(0, 8), made.records.slice(8)];
    write(`${made.wire()}.bak`, journal([...kept, `${TORN}\n`, ...lost]));
    write(made.wire(), journal([...kept, ...later]));
    return made;
  }

  test.each([[[]], [turn(3, 'Q3', 'A3')]])('gets the rest back, before what came later', async (later) => {
    const { home, wire, records } = cut(later);
    expect(await mend(home)).toMatchObject([{ code: 'journal-cut', file: `${wire()}.bak`, line: null }]);
    expect(readJsonl(wire())).toEqual([...records.toSpliced(8, 0, LOST), ...later]);
  });

  test('has a later undo go back to the same record as before', async () => {
    const [stays, undone] = [turn(3, 'Q3', 'A3'), turn(4, 'Q4', 'A4')];
    const base = { branch: 'main', line: 8 + stays.length };
    const undo = native('agent.switched', { branch: 'b1', base, legacyUndoLine: base.line + undone.length + 2 });
    const { home, wire } = cut([...stays, ...undone, undo]);
    await mend(home);
    const after = readJsonl(wire());
    expect(after.slice(after.at(-1).base.line, -1)).toEqual(undone);
    expect(after.at(-1)).toMatchObject({ branch: 'b1', base: { branch: 'main' }, legacyUndoLine: after.length + 1 });
  });

  test("is no problem in a fork, which has only a copy of its source's backup", async () => {
    const { home } = cut([native('forked', {}), ...turn(3, 'Q3', 'A3')]);
    expect(codes(await doctor({ sources: [home] }))).toEqual([]);
  });

  test('is no problem if only a torn end was cut', async () => {
    const { home, wire, records } = placedHome();
    write(`${wire()}.bak`, journal([...records, TORN]));
    expect(codes(await doctor({ sources: [home] }))).toEqual([]);
  });

  test('is left alone if it was rewritten since', async () => {
    const { home, wire } = cut();
    write(wire(), journal([metadata(), prompt('Something else')]));
    const before = digests(home);
    expect(found(await doctor({ sources: [home], fix: true }))).toMatchObject([
      { code: 'journal-cut', fixable: false },
    ]);
    expect(digests(home)).toEqual(before);
  });
});

describe('a state', () => {
  test('that is torn keeps what can be read of it', async () => {
    const { home, state, project, wire } = placedHome();
    edit(state, (text) => text.slice(0, text.indexOf('"agents"') + 20));
    expect(await mend(home)).toMatchObject([{ code: 'state-broken', file: state }]);
    expect(readJson(state)).toMatchObject({
      id: 'one',
      version: 2,
      cwd: project,
      title: 'Taxes',
      agents: { main: { homedir: dirname(wire()) }, 'agent-0': { type: 'sub' } },
    });
  });

  test.each([
    [1, (project) => ({ workDir: project, createdAt: new Date(T0).toISOString() })],
    [2, (project) => ({ version: 2, cwd: project, createdAt: T0 })],
  ])('that is missing is rebuilt for engine %i, with no invented title', async (engine, expected) => {
    const { home, state, project } = placedHome({ engine });
    rmSync(state);
    expect(await mend(home)).toMatchObject([{ code: 'state-missing' }]);
    expect(readJson(state)).toMatchObject(expected(project));
    expect(readJson(state)).not.toHaveProperty('title');
  });

  test('that is rebuilt names the agent that started a subagent', async () => {
    const { home, state, wire } = placedHome();
    appendFileSync(wire(), journal([native('subagent.spawned', { subagentId: 'agent-0' })]));
    rmSync(state);
    await mend(home);
    expect(readJson(state).agents['agent-0'].parentAgentId).toBe('main');
  });

  test("that is mended is marked for Kimi's cache of sessions, which would go on hiding it", async () => {
    const { home, state } = placedHome();
    write(join(home, 'sessions/.index-cache/sessions.json'), '{}');
    write(state, '{');
    await mend(home);
    expect(readdirSync(join(home, 'sessions/.index-dirty'))).toEqual([expect.stringMatching(/^one\.\d+$/)]);
  });

  test('of the first engine names the home that it is in, after a copy', async () => {
    const original = placedHome({ engine: 1 });
    const home = copyOf(original.home, 'home');
    expect((await mend(home)).map(({ code }) => code)).toEqual(['state-stale', 'index-stale']);
    const dir = original.dir.replace(original.home, home);
    expect(readJson(join(dir, 'state.json')).agents.main.homedir).toBe(join(dir, 'agents/main'));
    expect(readJsonl(join(home, 'session_index.jsonl')).at(-1).sessionDir).toBe(dir);
  });
});

test('a copied session is said to have more in its old place, where Kimi may have gone on writing', async () => {
  const original = placedHome({ engine: 1 });
  const home = copyOf(original.home, 'home');
  const said = async () => found(await doctor({ sources: [home] }))[0].message;
  expect(await said()).not.toContain(original.wire());
  appendFileSync(original.wire(), journal(turn(3, 'Q3', 'A3')));
  expect(await said()).toContain(`${original.wire()} is longer`);
});

describe('the index', () => {
  test('gets a line for each whole row', async () => {
    const { home, index } = placedHome({ engine: 1 });
    const rows = [{ sessionId: 'gone', sessionDir: '/x', workDir: '/y' }, ...readJsonl(index)];
    write(index, `{"sessionId":"torn","sess${rows.map(line).join('')}\n`);
    expect(await mend(home)).toMatchObject([{ code: 'index-damaged', file: index, line: 1 }]);
    expect(readJsonl(index)).toEqual(rows);
  });

  test('keeps a whole row that a torn one follows', async () => {
    const { home, index } = placedHome({ engine: 1 });
    const rows = [...readJsonl(index), { sessionId: 'gone', sessionDir: '/x', workDir: '/中文' }];
    write(index, `${rows.map((row) => `${line(row)}{"sessionId":"to`).join('')}\n`);
    expect(await mend(home)).toMatchObject([{ code: 'index-damaged' }]);
    expect(readJsonl(index)).toEqual(rows);
  });

  test("is rebuilt from the folder that the journal names, if that fits the session's place", async () => {
    const { home, index, wire } = placedHome({ engine: 1 });
    const [rows, text] = [readJsonl(index), readFileSync(wire(), 'utf8')];
    rmSync(index);
    write(wire(), text.replace('shop`', 'other`'));
    expect(found(await doctor({ sources: [home] }))).toMatchObject([{ code: 'index-stale', fixable: false }]);
    write(wire(), text);
    await mend(home);
    expect(readJsonl(index)).toEqual(rows);
  });
});

describe("a session's place", () => {
  test('is cleared of a stray file', async () => {
    const { home, dir } = placedHome();
    const stray = write(join(dirname(dir), '.DS_Store'), 'Finder');
    expect(await mend(home)).toMatchObject([{ code: 'stray-file', file: stray }]);
    expect(existsSync(stray)).toBe(false);
  });

  test('follows its project only with --map, and the journals only grow', async () => {
    const { home, project, records } = placedHome();
    const now = join(dirname(project), 'store');
    renameSync(project, now);
    const refused = run(['doctor', home, '--fix']);
    expect([refused.status, refused.stdout]).toEqual([1, expect.stringContaining(`--map ${asTyped(project)}=`)]);

    expect(await mend(home, { map: { [project]: now } })).toMatchObject([{ code: 'project-missing' }]);
    const dir = join(home, 'sessions', keyOf(now), 'one');
    expect(readJson(join(dir, 'state.json')).cwd).toBe(now);
    const anyTime = { time: expect.any(Number) };
    expect(readJsonl(join(dir, 'agents/main/wire.jsonl'))).toEqual([...records, { ...binding(now), ...anyTime }]);
    expect(readJsonl(join(dir, 'agents/agent-0/wire.jsonl')).at(-1)).toEqual({
      ...binding(now, 'agent-0'),
      ...anyTime,
    });
  });

  test('follows its project while a journal is mended too, and the first version is kept', async () => {
    const [{ home, wire }, now] = [placedHome({ project: '/old/shop' }), newFolder('store')];
    appendFileSync(wire(), `${TORN}\n`);
    expect(await mend(home, { map: { '/old/shop': now } })).toHaveLength(2);
  });

  test('is bound anew while a journal is mended too, and the first version is kept', async () => {
    const { home, wire } = placedHome();
    write(wire(), journal([metadata(), binding('/home/dev/old'), `${TORN}\n`, ...TURNS]));
    expect(await mend(home)).toHaveLength(2);
  });

  test('is named by its journals, also after a move by hand', async () => {
    const { home, project, wire } = placedHome();
    write(wire(), journal([metadata(), binding('/home/dev/old'), ...TURNS]));
    expect(await mend(home)).toMatchObject([{ code: 'binding-stale', file: wire(), line: 2 }]);
    expect(readJsonl(wire()).at(-1).workspaceId).toBe(keyOf(project));
  });

  test('is where the subagents of the first engine work, which only doctor changes', async () => {
    const { home, project, wire } = placedHome({ engine: 1 });
    const lane = (cwd) => [metadata(), native('config.update', { cwd, modelAlias: 'm' }), ...turn(0, project, 'A')];
    write(wire('agent-0'), journal(lane(project)));
    expect(codes(await doctor({ sources: [home] }))).toEqual([]);
    const [{ bundle }, output, now] = [await exported(home), newFolder('other'), newFolder('store')];
    const [restored] = (await restoreBundle({ bundle, output, map: { [project]: now } })).sessions;
    const moved = join(restored.dir, 'agents/agent-0/wire.jsonl');
    expect([readJsonl(moved), restored.obstacles]).toEqual([lane(project), [expect.stringContaining('doctor --fix')]]);
    expect(await mend(output)).toMatchObject([{ code: 'subagent-folder', file: moved, line: 2 }]);
    expect(readJsonl(moved)).toEqual(lane(now));

    rmSync(project, { recursive: true });
    expect(await mend(home, { map: { [project]: now } })).toHaveLength(2);
    expect(readJsonl(moved.replace(output, home))).toEqual(lane(now));
  });

  test('is the folder of its own project', async () => {
    const { home, dir } = placedHome();
    const before = digests(dir);
    renameSync(dirname(dir), join(home, 'sessions', keyOf('/home/dev/other')));
    expect(await mend(home)).toMatchObject([{ code: 'misplaced' }]);
    expect(digests(dir)).toEqual(before);
  });

  test('is not chosen for the person, if there are two', async () => {
    const { home, dir } = placedHome();
    cpSync(dir, join(home, 'sessions', keyOf('/home/dev/other'), 'one'), { recursive: true });
    const before = digests(home);
    expect(codes(await doctor({ sources: [home], fix: true }))).toEqual(['session-twice', 'session-twice']);
    expect(digests(home)).toEqual(before);
  });
});

describe('the command', () => {
  const node = ['--require', join(ROOT, 'test/support/fault.cjs')];

  test('names the file and the line, exits with 1 while a problem remains, and says where the originals are', () => {
    const { home, wire, records } = placedHome();
    appendFileSync(wire(), `${TORN}\n`);
    const looked = run(['doctor', home]);
    expect(looked.status).toBe(1);
    expect(slashed(looked.stdout)).toContain(`agents/main/wire.jsonl:${records.length + 1} is torn`);
    const mended = run(['doctor', home, '--fix']);
    expect([mended.status, mended.stdout]).toEqual([0, expect.stringContaining(join(home, 'kimi-asr-replaced'))]);
  });

  test('names the files of a session that it moved as it does any other', () => {
    const { home, wire, records } = placedHome({ project: '/old/shop' });
    appendFileSync(wire(), `${TORN}\n`);
    const { stdout } = run(['doctor', home, '--fix', '--map', `/old/shop=${newFolder('store')}`]);
    expect(slashed(stdout)).toContain(`mended: agents/main/wire.jsonl:${records.length + 1} is torn`);
    expect(stdout).toContain('mended: the session ran in /old/shop');
  });

  test('mends only the selected sessions', () => {
    const one = placedHome();
    const two = placedHome({ ...one, id: 'two' });
    for (const { wire } of [one, two]) appendFileSync(wire(), `${TORN}\n`);
    const before = digests(one.dir);
    const { json } = run(['doctor', one.home, '--session', 'two', '--fix', '--json']);
    expect(json.sessions).toMatchObject([{ id: 'two', problems: [], fixed: [{ code: 'torn-line' }] }]);
    expect(digests(one.dir)).toEqual(before);
  });

  testOnPosix('does not write through a link', async () => {
    const { home, state } = placedHome();
    const outside = write(join(newFolder('outside'), 'state.json'), '{');
    rmSync(state);
    symlinkSync(outside, state);
    expect((await doctor({ sources: [home], fix: true })).ok).toBe(false);
    expect(readFileSync(outside, 'utf8')).toBe('{');
  });

  testOnPosix('loses no line that Kimi adds meanwhile', () => {
    const late = line(prompt('Late'));
    let leftAlone = 0;
    for (let at = 1; ; at++) {
      const { home, wire } = placedHome();
      appendFileSync(wire(), `${TORN}\n`);
      const env = { FAULT: `echo '${late}' >> ${wire()}`, FAULT_AT: at, JOURNAL: wire() };
      const { status, stderr } = run(['doctor', home, '--fix'], { node, env });
      if (status === 99) break;
      expect(linesOf(wire()).at(-1)).toBe(late);
      if (linesOf(wire()).includes(TORN)) {
        expect([status, stderr]).toEqual([1, expect.stringContaining('left alone')]);
        leftAlone++;
      }
    }
    expect(leftAlone).toBeGreaterThan(0);
  });

  testOnPosix('loses no line that Kimi adds during a move, and reports only what is left to do', async () => {
    const late = line(prompt('Late'));
    for (let at = 1; ; at++) {
      const [{ home, wire, state }, now] = [placedHome({ project: '/old/shop' }), newFolder('store')];
      const FAULT = `echo '${late}' | tee -a ${home}/sessions/*/one/agents/main/wire.jsonl`;
      const env = { FAULT, FAULT_AT: at, JOURNAL: wire() };
      const first = run(['doctor', home, '--fix', '--map', `/old/shop=${now}`, '--json'], { node, env });
      if (first.status === 99) break;
      if (first.status === 1) expect(readJson(state).cwd, 'it was not left alone').toBe('/old/shop');
      const second = await doctor({ sources: [home], fix: true, map: { '/old/shop': now } });
      expect([codes(second), codes(first.json)]).toEqual([[], codes(second, 'fixed')]);
      expect(linesOf(join(home, 'sessions', keyOf(now), 'one/agents/main/wire.jsonl'))).toContain(late);
    }
  });

  test('looks at a session in its new place, if the move fails after it has got there', async () => {
    const [{ home, index }, now] = [placedHome({ project: '/old/shop' }), newFolder('store')];
    rmSync(index);
    write(join(home, 'sessions/.index-dirty'), 'a file in the place of a folder');
    const report = await doctor({ sources: [home], fix: true, map: { '/old/shop': now } });
    expect([report.sessions[0].dir, codes(report)]).toEqual([join(home, 'sessions', keyOf(now), 'one'), []]);
    expect(codesOf(report)).toContain('unwritable');
  });

  testOnPosix('loses no line that Kimi adds while the folder of a subagent is mended', () => {
    const late = line(prompt('Late'));
    for (let at = 1; ; at++) {
      const { home, wire } = placedHome({ engine: 1 });
      const lane = write(wire('agent-0'), journal([metadata(), native('config.update', { cwd: '/old/shop' })]));
      const env = { FAULT: `echo '${late}' >> ${lane}`, FAULT_AT: at, JOURNAL: lane };
      if (run(['doctor', home, '--fix'], { node, env }).status === 99) break;
      expect(linesOf(lane).at(-1)).toBe(late);
    }
  });

  test('can be killed at any moment of a repair and a move, and the next run finishes both', async () => {
    for (let at = 1; ; at++) {
      const { home, project, wire, records } = placedHome();
      const now = join(dirname(project), 'store');
      renameSync(project, now);
      appendFileSync(wire(), `${TORN}\n`);
      const env = { FAULT: 'kill', FAULT_AT: at };
      if (run(['doctor', home, '--fix', '--map', `${project}=${now}`], { node, env }).status === 0) {
        expect(at).toBeGreaterThan(10);
        break;
      }
      expect(codes(await doctor({ sources: [home], fix: true, map: { [project]: now } }))).toEqual([]);
      const after = readJsonl(join(home, 'sessions', keyOf(now), 'one/agents/main/wire.jsonl'));
      expect(after).toEqual([...records, LOST, { ...binding(now), time: expect.any(Number) }]);
    }
  });
});
