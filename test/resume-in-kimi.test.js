// `resume` for Kimi itself. That real Kimi runs the printed command is shown by `npm run test:hand-off`.
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
} from 'node:fs';
import { spawnSync } from 'node:child_process';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exportBundle } from '../dist/index.js';
import { run } from './support/command.js';
import { allText, digests, readJson, readJsonl, scratch, sha256, slashed, write } from './support/files.js';
import { codesOf, exported } from './support/home.js';
import { journal, native, part, step, T0, think, turn } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';
import { asTyped, IS_WINDOWS, testOnPosix } from './support/systems.js';

const made = (path) => (mkdirSync(path, { recursive: true }), path);
/** Kimi's rule, for a folder with a plain name. */
const placeIn = (home, cwd) =>
  join(home, 'sessions', `wd_${basename(cwd).toLowerCase()}_${sha256(slashed(cwd)).slice(0, 12)}`, 'one');
const wireIn = (home, cwd) => join(placeIn(home, cwd), 'agents/main/wire.jsonl');

/** A sound home with one session, which ran in `cwd`. */
function homeFor(cwd, lines = turn(0, 'Hello?', 'Hello.')) {
  const home = scratch('home');
  const dir = placeIn(home, cwd);
  const agents = { main: { homedir: join(dir, 'agents/main'), type: 'main' } };
  const state = { id: 'one', version: 2, cwd, createdAt: T0, updatedAt: T0, agents };
  write(join(dir, 'state.json'), JSON.stringify(state));
  write(wireIn(home, cwd), journal([{ type: 'metadata', protocol_version: '1.5', created_at: T0 }, ...lines]));
  write(join(home, 'session_index.jsonl'), `${JSON.stringify({ sessionId: 'one', sessionDir: dir, workDir: cwd })}\n`);
  return home;
}

const resume = (home, ...args) => run(['resume', ...args], { env: { KIMI_CODE_HOME: home }, cwd: '/' });
const report = (home, ...args) => resume(home, 'one', '--json', ...args).json;
const maps = (...pairs) => pairs.flatMap((pair) => ['--map', pair.join('=')]);

function expectAt(home, cwd) {
  expect(readdirSync(join(home, 'sessions'))).toEqual([basename(dirname(placeIn(home, cwd)))]);
  expect(readJson(join(placeIn(home, cwd), 'state.json')).cwd).toBe(cwd);
  expect(readJsonl(join(home, 'session_index.jsonl')).at(-1)).toMatchObject({ workDir: cwd });
}

describe('a session of a home', () => {
  test('is found from any folder, and nothing is written', () => {
    const shop = made(scratch('shop'));
    const home = homeFor(shop);
    const before = digests(home);
    expect(resume(home)).toMatchObject({
      status: 0,
      stdout: `cd ${asTyped(shop)} && kimi --session one\n`,
      stderr: '',
    });
    const command = ['kimi', '--session', 'one'];
    const file = wireIn(home, shop);
    expect(report(home)).toEqual({ agent: 'kimi', id: 'one', command, cwd: shop, file, left: {}, diagnostics: [] });
    expect(digests(home)).toEqual(before);
  });

  test('stays in another home, which the command names', () => {
    const [other, mine] = [homeFor(made(scratch('shop'))), scratch('mine')];
    expect(report(mine, '--from', other).env).toEqual({ KIMI_CODE_HOME: other });
    expect(existsSync(mine)).toBe(false);
  });

  test('is named in the command if KIMI_CODE_HOME is relative, since the command changes the folder', () => {
    const home = homeFor(made(scratch('shop')));
    const { json } = run(['resume', '--json'], { env: { KIMI_CODE_HOME: basename(home) }, cwd: dirname(home) });
    expect(json.env).toEqual({ KIMI_CODE_HOME: home });
  });

  testOnPosix('a shell takes the command as it is meant', () => {
    const cwd = made(join(scratch(), "it's $(false) `x` 店\n;"));
    const { stdout } = resume(homeFor(cwd));
    const shell = spawnSync('sh', ['-c', `kimi() { printf '%s|' "$PWD" "$@"; }; ${stdout}`], { encoding: 'utf8' });
    expect(shell.stdout).toBe(`${cwd}|--session|one|`);
  });

  test('whose project is gone says what to add', () => {
    const { status, stderr } = resume(homeFor('/no/such'));
    expect([status, stderr.match(/--map \/no\/such=/g)?.length]).toEqual([0, 1]);
  });

  testOnPosix('whose project is now a link names flags that resume takes', () => {
    const [shop, link] = [made(scratch('shop')), scratch('link')];
    symlinkSync(shop, link);
    const home = homeFor(link);
    const flags = /; add (.*)/.exec(resume(home).stderr)[1].replaceAll("'", '').split(' ');
    expect(resume(home, ...flags).stdout).toBe(`cd ${asTyped(shop)} && kimi --session one\n`);
    expectAt(home, shop);
  });

  test("whose project's name is redacted is not said to have moved", () => {
    const { stdout, stderr } = resume(homeFor(made(scratch('ACME'))), '--redact', 'ACME');
    expect(stdout + stderr).not.toContain('ACME');
    expect(stderr).toContain('is partly redacted');
    expect(stderr).not.toContain('--map');
  });

  test('that is damaged names the line and the cure, and is left as it is', () => {
    const shop = made(scratch('shop'));
    const home = homeFor(shop, []);
    appendFileSync(wireIn(home, shop), `{"torn\n${journal(turn(0, 'A?', 'A.'))}`);
    const before = digests(home);
    expect(report(home).diagnostics).toMatchObject([
      { file: wireIn(home, shop), line: 2, message: expect.stringContaining('kimi-asr doctor --fix --session one') },
    ]);
    expect(digests(home)).toEqual(before);
  });
});

describe('a session that Kimi no longer has', () => {
  const shop = made(scratch('shop'));
  const lines = turn(0, `Use DB_PASSWORD=${PASSWORD}`, 'Done.');

  test("is restored from the settings' archive, once", async () => {
    const { bundle, home: lost } = await exported(homeFor(shop, lines), { verbatim: true });
    const [home, config] = [scratch('home'), scratch('config')];
    write(join(config, 'kimi-asr/config.toml'), `archive = '${bundle}'\n`);
    const again = () => run(['resume', '--json'], { env: { KIMI_CODE_HOME: home, XDG_CONFIG_HOME: config } }).json;
    expect(again()).toMatchObject({ restoredFrom: bundle, cwd: shop, file: wireIn(home, shop), left: {} });
    expect(readFileSync(wireIn(home, shop))).toEqual(readFileSync(wireIn(lost, shop)));
    expectAt(home, shop);
    const before = digests(home);
    expect(again()).not.toHaveProperty('restoredFrom');
    expect(digests(home)).toEqual(before);
  });

  test('comes without the secrets and signatures that its archive lacks, and says so', async () => {
    const home = scratch('home');
    const signed = step('z', [part('z', think('Hm.', { encrypted: 'SIG' }))]);
    const { stderr } = resume(home, '--from', (await exported(homeFor(shop, [...lines, ...signed]))).bundle);
    expect(stderr).toMatch(/Restored the session from[^]*Left behind: 1 secret, 1 provider signature\./);
    expect(allText(home)).toContain(markerOf(PASSWORD));
  });

  test('is copied from a loose folder, with its secrets', () => {
    const [loose, home] = [scratch('copy'), scratch('home')];
    cpSync(placeIn(homeFor(shop, lines), shop), loose, { recursive: true });
    expect(report(home, '--from', loose)).toMatchObject({ restoredFrom: loose, diagnostics: [] });
    expect(readFileSync(wireIn(home, shop), 'utf8')).toContain(PASSWORD);
    expectAt(home, shop);
    expect(report(home, '--from', loose)).not.toHaveProperty('restoredFrom');
  });

  test('is not put over another version that the home has, and both ways on are named', async () => {
    const [{ bundle }, home] = [await exported(homeFor(shop, lines)), homeFor(shop)];
    const before = digests(home);
    const { status, stderr } = resume(home, '--from', bundle);
    expect([status, digests(home)]).toEqual([2, before]);
    expect(stderr).toContain(`kimi-asr resume one --from ${asTyped(home)}`);
    expect(stderr).toContain('kimi-asr restore --force');
  });

  test('is restored to where --map says', async () => {
    const [{ bundle }, home] = [await exported(homeFor('/old/shop')), scratch('home')];
    const answer = report(home, '--from', bundle, ...maps(['/old', dirname(shop)]));
    expect(answer).toMatchObject({ restoredFrom: bundle, movedFrom: '/old/shop', cwd: shop, file: wireIn(home, shop) });
    expectAt(home, shop);
    expect(report(home, '--from', bundle)).toMatchObject({ cwd: shop, diagnostics: [] });
    expectAt(home, shop);
  });

  test('is not restored for a call that is wrong', async () => {
    const [{ bundle }, home] = [await exported(homeFor(shop)), scratch('home')];
    for (const wrong of [maps(['shop', shop]), ['-o', scratch('a.jsonl')], ['--max-tokens', '9']])
      expect(resume(home, '--from', bundle, ...wrong).status).toBe(2);
    expect(existsSync(home)).toBe(false);
  });
});

describe('a session that both the home and the archive have', () => {
  const shop = made(scratch('shop'));
  const [first, second] = [turn(0, 'A?', 'A.'), turn(1, 'B?', 'B.')];

  async function archived(lines, options) {
    const [home, config] = [homeFor(shop, lines), scratch('config')];
    write(join(config, 'kimi-asr/config.toml'), `archive = '${(await exported(home, options)).bundle}'\n`);
    return { home, call: (...args) => run(args, { env: { KIMI_CODE_HOME: home, XDG_CONFIG_HOME: config } }) };
  }

  test.each([
    ['in the middle', [...first, '{"type":"usage.rec\n', ...second]],
    ['at the end', [...first, ...second, '{"type":"usage.rec\n']],
  ])('goes on from the home once doctor has mended a line %s', async (_, lines) => {
    const { home, call } = await archived(lines);
    expect(call('doctor', '--fix').status).toBe(0);
    const { status, json } = call('resume', '--json');
    expect([status, json.file, codesOf(json)]).toEqual([0, wireIn(home, shop), ['superseded', 'damage']]);
    expect(call('resume', '--in', 'codex', '-o', scratch('s.jsonl'), '--json').json.left).toEqual({ damagedLines: 1 });
  });

  test.each([false, true])('is brought forward where the archive (verbatim: %s) only extends it', async (verbatim) => {
    const secret = [
      ...turn(0, `Use DB_PASSWORD=${PASSWORD}`, 'A.'),
      ...step('z', [part('z', think('Hm.', { encrypted: 'SIG' }))]),
    ];
    const { home, call } = await archived([...secret, ...second], { verbatim });
    const whole = readFileSync(wireIn(home, shop));
    cpSync(wireIn(homeFor(shop, secret), shop), wireIn(home, shop));
    const { status, json } = call('resume', '--json');
    expect([status, json.cwd, json.left, codesOf(json)]).toEqual([0, shop, {}, ['brought-forward', 'replaced']]);
    expect(readFileSync(wireIn(home, shop))).toEqual(whole);
    expect(call('resume', '--json').json).toMatchObject({ diagnostics: [] });
  });

  test('is brought forward on a second machine, where the map has put it into another folder', async () => {
    const binding = (cwd) => native('runtime.set_binding', { workspaceId: basename(dirname(placeIn('', cwd))) });
    const desk = homeFor('/desk/shop', [binding('/desk/shop'), ...first]);
    const [{ bundle }, home, config] = [await exported(desk, { installation: 'desk' }), scratch('home'), scratch()];
    write(
      join(config, 'kimi-asr/config.toml'),
      `archive = '${bundle}'\ninstallation = 'lap'\n[map]\n'/desk/shop' = '${shop}'\n`,
    );
    const call = (...args) => run(args, { env: { KIMI_CODE_HOME: home, XDG_CONFIG_HOME: config } });
    const command = `cd ${asTyped(shop)} && kimi --session one\n`;
    expect(call('resume').stdout).toBe(command);

    appendFileSync(wireIn(desk, '/desk/shop'), journal(second));
    await exportBundle({ sources: [desk], output: bundle, installation: 'desk' });
    expect(call('resume')).toMatchObject({
      status: 0,
      stdout: command,
      stderr: expect.stringContaining('now has the rest'),
    });
    const lines = readJsonl(wireIn(home, shop));
    expect(JSON.stringify(lines)).toMatch(/A\?.*B\?/);
    expect(lines.findLast(({ workspaceId }) => workspaceId).workspaceId).toBe(binding(shop).workspaceId);
    expectAt(home, shop);
    expect(call('doctor').status).toBe(0);
    const before = digests(home);
    expect([call('resume').stdout, digests(home)]).toEqual([command, before]);
  });

  test('is brought forward from the machine that went on with it, where two have exported it', async () => {
    const home = homeFor(shop, first);
    const { bundle } = await exported(home, { installation: 'lap' });
    await exportBundle({ sources: [homeFor(shop, [...first, ...second])], output: bundle, installation: 'desk' });
    expect(resume(home, '--from', bundle).status).toBe(0);
    expect(readFileSync(wireIn(home, shop), 'utf8')).toContain('B?');
  });

  test('is not brought forward over a subagent that only the home has', async () => {
    const [{ bundle }, home] = [await exported(homeFor(shop, [...first, ...second])), homeFor(shop, first)];
    write(join(placeIn(home, shop), 'agents/agent-0/wire.jsonl'), journal(first));
    const before = digests(home);
    expect([resume(home, '--from', bundle).status, digests(home)]).toEqual([2, before]);
  });

  test('goes on from the home where each has lines of its own, and says how to get the others', async () => {
    const { home, call } = await archived([...first, ...second]);
    cpSync(wireIn(homeFor(shop, turn(0, 'Z?', 'Z.')), shop), wireIn(home, shop));
    const before = digests(home);
    const { status, stdout, stderr } = call('resume');
    expect([status, stdout, digests(home)]).toEqual([0, `cd ${asTyped(shop)} && kimi --session one\n`, before]);
    const [cure] = stderr.match(/(?<=kimi-asr )restore --force .*/);
    expect(call(...(IS_WINDOWS ? cure.replaceAll("'", '') : cure).split(' ')).status).toBe(0);
    expect(readFileSync(wireIn(home, shop), 'utf8')).toContain('B?');
  });
});

describe('--map', () => {
  test('goes by the real folder, where a rule hides a part of it', () => {
    const shop = made(scratch('ACME'));
    const home = homeFor('/old/ACME');
    const { stdout, stderr } = resume(home, '--redact', 'ACME', ...maps(['/old', dirname(shop)]));
    expectAt(home, shop);
    expect(stdout + stderr).not.toContain('ACME');
    expect(stderr).toContain('is partly redacted');
  });

  test.each(['claude-code', 'codex', 'opencode'])('gives %s no folder that a rule hides', (agent) => {
    const [output, flags] = [scratch('s.jsonl'), maps(['/old/shop', made(scratch('ACME'))])];
    const { stdout, stderr } = resume(homeFor('/old/shop'), '--in', agent, '-o', output, '--redact', 'ACME', ...flags);
    expect(stdout + stderr + readFileSync(output, 'utf8')).not.toContain('ACME');
    expect(stderr).toContain('is partly redacted');
  });

  test('that is mistyped moves nothing, so that the corrected call works', () => {
    const [home, shop] = [homeFor('/old/shop'), made(scratch('shop'))];
    const before = digests(home);
    expect(slashed(resume(home, ...maps(['/old/shop', '/no/such'])).stderr)).toContain('/no/such, which is no folder');
    expect(digests(home)).toEqual(before);
    expect(resume(home, ...maps(['/old/shop', shop])).stderr).toContain('kimi-asr-replaced');
    expectAt(home, shop);
  });

  test('moves the session, and keeps its history', () => {
    const [home, shop] = [homeFor('/old/shop'), made(scratch('store'))];
    const history = readFileSync(wireIn(home, '/old/shop'), 'utf8');
    const { stdout, stderr } = resume(home, ...maps(['/old/shop', shop]));
    expect(stdout).toBe(`cd ${asTyped(shop)} && kimi --session one\n`);
    expect(stderr).toContain(`Moved the session from /old/shop to ${shop}.`);
    expectAt(home, shop);
    expect(readFileSync(wireIn(home, shop), 'utf8').slice(0, history.length)).toBe(history);
  });

  testOnPosix('gives Kimi the real path of a link', () => {
    const [home, shop, link] = [homeFor('/old/shop'), made(scratch('shop')), scratch('link')];
    symlinkSync(shop, link);
    expect(report(home, ...maps(['/old/shop', link])).cwd).toBe(shop);
    expectAt(home, shop);
  });

  test.each([
    ['into a subfolder', 'a', ['a=a/a'], 'a/a'],
    ['up a folder', 'a/a/a', ['a/a=a'], 'a/a'],
    ['that swaps two folders', 'a', ['a=b', 'b=a'], 'b'],
    ['along a chain', 'a', ['a=b', 'b=c'], 'b'],
  ])('a map %s moves a session only once', (_, start, pairs, end) => {
    const root = scratch();
    for (const folder of ['a/a/a', 'b', 'c']) made(join(root, folder));
    const flags = maps(...pairs.map((pair) => pair.split('=').map((folder) => join(root, folder))));
    const home = homeFor(join(root, start));
    expect(report(home, ...flags)).toMatchObject({ cwd: join(root, end), movedFrom: join(root, start) });
    const before = digests(home);
    expect(report(home, ...flags).cwd).toBe(join(root, end));
    expect(digests(home)).toEqual(before);
  });

  test.each(['kimi', 'codex'])('a session that began after a move into a subfolder stays, in %s', (agent) => {
    const outer = scratch('shop');
    const inner = dirname(made(join(outer, 'shop/shop')));
    const output = agent === 'kimi' ? [] : ['-o', scratch('s.jsonl')];
    expect(report(homeFor(inner), '--in', agent, ...output, ...maps([outer, inner])).cwd).toBe(inner);
  });

  test('a second move is made, although the entry of the first is still there', () => {
    const [home, first, second] = [homeFor('/old/shop'), made(scratch('first')), scratch('second')];
    resume(home, ...maps(['/old/shop', first]));
    renameSync(first, second);
    expect(report(home, ...maps(['/old/shop', first])).diagnostics).toContainEqual(
      expect.objectContaining({ code: 'not-resumable', message: expect.stringContaining(`--map ${asTyped(first)}=`) }),
    );
    expect(report(home, ...maps(['/old/shop', first], [first, second])).cwd).toBe(second);
    expectAt(home, second);
  });

  test('a mistyped folder takes no session from one that exists, and is named', () => {
    const shop = made(scratch('shop'));
    const home = homeFor(shop);
    const answer = report(home, ...maps([shop, '/no/such']));
    expect([answer.cwd, codesOf(answer)]).toEqual([shop, ['not-moved']]);
    expect(slashed(answer.diagnostics[0].message)).toContain('/no/such');
    expectAt(home, shop);
  });

  test('a place that is taken is named, and nothing is moved', () => {
    const [home, shop] = [homeFor('/old/shop'), made(scratch('shop'))];
    made(placeIn(home, shop));
    const { status, stdout, stderr } = resume(home, ...maps(['/old/shop', shop]));
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toContain(`${placeIn('home', shop)}: already exists`);
    expect(existsSync(wireIn(home, '/old/shop'))).toBe(true);
  });
});
