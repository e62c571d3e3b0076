import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { doctor, restoreBundle, verifyBundle } from '../dist/index.js';
import { run } from './support/command.js';
import { digests, linesOf, readJson, readJsonl } from './support/files.js';
import { exported } from './support/home.js';
import { journal, turn } from './support/journal.js';
import { keyOf, newFolder, placedHome } from './support/placed-home.js';
import { asTyped } from './support/systems.js';

const MAIN = 'agents/main/wire.jsonl';
const placeIn = (home, project) => join(home, 'sessions', keyOf(project), 'one');

test.each([
  [1, false],
  [1, true],
  [2, false],
  [2, true],
])('--map puts a session of engine %i where Kimi looks for it (verbatim: %s)', async (engine, verbatim) => {
  const { home, project, wire } = placedHome({ engine });
  const [{ bundle }, output, now] = [await exported(home, { verbatim }), newFolder('other'), newFolder('store')];
  const restore = () => run(['restore', bundle, '-o', output, '--map', `${project}=${now}`, '--json']).json.sessions;
  const dir = placeIn(output, now);
  const resume = `cd ${asTyped(now)} && KIMI_CODE_HOME=${asTyped(output)} kimi --session one`;
  expect(restore()).toMatchObject([{ dir, movedTo: now, resume, obstacles: [], exact: false, replacedIn: null }]);

  expect(readJsonl(join(output, 'session_index.jsonl'))).toEqual([{ sessionId: 'one', sessionDir: dir, workDir: now }]);
  const state = readJson(join(dir, 'state.json'));
  expect([state.cwd, state.agents.main.homedir]).toEqual([engine === 2 ? now : undefined, join(dir, 'agents/main')]);
  const [history, lines] = [linesOf(wire()), linesOf(join(dir, MAIN))];
  expect(lines.slice(0, history.length)).toEqual(history);
  expect(lines.slice(history.length).map((line) => JSON.parse(line).workspaceId)).toEqual(
    engine === 2 ? [keyOf(now)] : [],
  );
  expect((await doctor({ sources: [output] })).ok).toBe(true);

  const before = digests(output);
  expect(restore()).toMatchObject([{ dir, written: 0 }]);
  expect(digests(output)).toEqual(before);
});

test('--map moves the session that the home has, with its later turns, and the archive follows', async () => {
  const { home, project, wire, dir } = placedHome();
  const [{ bundle }, now] = [await exported(home), newFolder('store')];
  appendFileSync(wire(), journal(turn(3, 'Q3', 'A3')));
  await restoreBundle({ bundle, output: home, map: { [project]: now } });
  expect(existsSync(dirname(dir))).toBe(false);
  expect(readFileSync(join(placeIn(home, now), MAIN), 'utf8')).toContain('Q3');
  expect((await doctor({ sources: [home] })).ok).toBe(true);

  await exported(home, { output: bundle });
  expect((await verifyBundle({ bundle, sources: [home] })).ok).toBe(true);
});

test('a journal that a moved session has lost comes back for its new project, without --map', async () => {
  const [{ home }, now] = [placedHome({ project: '/old/shop' }), newFolder('store')];
  const { bundle } = await exported(home);
  await doctor({ sources: [home], fix: true, map: { '/old/shop': now } });
  rmSync(join(placeIn(home, now), MAIN));
  const { sessions } = await restoreBundle({ bundle, output: home });
  expect(sessions).toMatchObject([{ resume: expect.stringContaining(`cd ${asTyped(now)} `), obstacles: [] }]);
  expect(readJsonl(join(placeIn(home, now), MAIN)).at(-1).workspaceId).toBe(keyOf(now));
});

test('a map of a parent folder covers the projects in it', async () => {
  const { home, project } = placedHome();
  const [{ bundle }, output, now] = [await exported(home), newFolder('other'), newFolder('shop')];
  const { sessions } = await restoreBundle({ bundle, output, map: { [dirname(project)]: dirname(now) } });
  expect(sessions).toMatchObject([{ dir: placeIn(output, now) }]);
});

test('in another home the first engine gets its paths mended, unless the restore is verbatim', async () => {
  const { home, project, dir } = placedHome({ engine: 1 });
  const [plain, exact] = [newFolder('plain'), newFolder('exact')];
  await restoreBundle({ bundle: (await exported(home)).bundle, output: plain });
  const { agents } = readJson(join(placeIn(plain, project), 'state.json'));
  expect(agents['agent-0'].homedir).toBe(join(placeIn(plain, project), 'agents/agent-0'));

  const { sessions } = await restoreBundle({
    bundle: (await exported(home, { verbatim: true })).bundle,
    output: exact,
  });
  expect(digests(placeIn(exact, project))).toEqual(digests(dir));
  expect(sessions).toMatchObject([{ exact: true, obstacles: [expect.stringContaining('doctor --fix')] }]);
});

test('a restore says that its command cannot work where the project is not', async () => {
  const { home } = placedHome({ project: '/no/such/shop' });
  const { stdout } = run(['restore', (await exported(home)).bundle, '-o', newFolder('other')]);
  expect(stdout).toContain('/no/such/shop is not on this machine; if the project has moved, add --map /no/such/shop=');
});

test('a session that is moved is not said to be left alone', async () => {
  const { home, project, wire } = placedHome();
  const { bundle } = await exported(home);
  appendFileSync(wire(), journal(turn(3, 'Q3', 'A3')));
  const { stdout } = run(['restore', bundle, '-o', home, '--map', `${project}=${newFolder('store')}`]);
  expect(stdout).toContain('Project:  now');
  expect(stdout).not.toContain('left alone');
});

test('--map goes by the real folder of a session that the home has, where the bundle has a marker', async () => {
  const [{ home }, now] = [placedHome({ project: '/old/acme' }), newFolder('acme')];
  const { bundle } = await exported(home, { redact: ['acme'] });
  const { sessions } = await restoreBundle({ bundle, output: home, map: { '/old': dirname(now) }, redact: ['acme'] });
  expect(readJson(join(placeIn(home, now), 'state.json')).cwd).toBe(now);
  expect(sessions[0].resume + sessions[0].movedTo).not.toContain('acme');
  expect(sessions[0].obstacles).toEqual([expect.stringContaining('is partly redacted')]);
});

test('a rule hides a project in what a restore says, and not in what it writes', async () => {
  const { home, project, index } = placedHome({ project: '/old/ACME/shop' });
  const [rows, redact] = [readJsonl(index), ['ACME']];
  const { bundle } = await exported(home, { redact });
  rmSync(index);
  expect(JSON.stringify(await restoreBundle({ bundle, output: home, redact }))).not.toContain('ACME');
  expect(readJsonl(index)).toEqual([{ ...rows[0], workDir: project }]);
});
