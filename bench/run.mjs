// Speed and memory, as ratios within one run. Usage: run.mjs [part…] [--rounds <n>]
import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, readdirSync, statSync, truncateSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { repositoryFor } from './blame.mjs';
import { homeWithOutput, HOSTILE, ordinaryText, textOf } from './hostile.mjs';
import { here, home, installCcusage, kimiAsr, kimiAsrWith, remove, time, WORK } from './measure.mjs';
import { large } from './large-file.mjs';
import { many } from './many.mjs';
import { page } from './page.mjs';
import { BUNDLE, CACHE, freshExport, heading, medians, row } from './report.mjs';
import { pick } from './pick.mjs';
import { statusLine } from './status-line.mjs';
import { growingSession } from './turn.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '5' } },
});

const [RARE, COMMON] = ['quetzalcoatl', 'cart'];

function speed() {
  const standard = home();
  const { dir, totals, bytes } = standard;
  const ccusage = installCcusage('20.0.24');
  const view = (...args) => kimiAsr(...args, '--from', dir, '--json');
  const firstRun = (...args) => (remove(CACHE), view(...args));
  const journal = join(
    dir,
    readdirSync(dir, { recursive: true })
      .sort()
      .find((path) => path.endsWith('main/wire.jsonl')),
  );

  /** A search must find something, so one journal holds the word for its duration. */
  const withNeedle = (run) => () => {
    const { size } = statSync(journal);
    const message = { role: 'user', content: [{ type: 'text', text: RARE }] };
    appendFileSync(journal, `${JSON.stringify({ type: 'context.append_message', message })}\n`);
    try {
      return run();
    } finally {
      truncateSync(journal, size);
    }
  };

  const all = medians(
    {
      baseline: () => (remove(BUNDLE), time(process.execPath, [here('baseline.mjs'), dir, BUNDLE])),
      export: () => freshExport(standard),
      listAfter: () => view('list'),
      again: () => kimiAsr('export', dir, '-o', BUNDLE),
      exportAnew: () => freshExport(standard),
      usageAfter: () => view('usage'),
      validate: () => kimiAsr('validate', BUNDLE),
      ccusage: () => time(ccusage, ['kimi', 'session', '--json', '--offline'], { KIMI_DATA_DIR: dir }),
      usage: () => firstRun('usage'),
      usageAgain: () => view('usage'),
      list: () => firstRun('list'),
      listAgain: () => view('list'),
      grep: withNeedle(() => time('grep', ['-r', RARE, dir])),
      search: withNeedle(() => view('search', RARE)),
      searchAnyCase: withNeedle(() => view('search', '-i', RARE)),
      grepCommon: () => time('grep', ['-r', COMMON, dir]),
      searchCommon: () => view('search', COMMON, '--sort', 'best', '--limit', '20'),
    },
    Number(values.rounds),
  );
  for (const { stdout } of [all.usage, all.usageAgain]) {
    const { inputTokens, outputTokens } = JSON.parse(stdout).totals;
    assert.deepEqual([inputTokens, outputTokens], [totals.inputOther + totals.inputCacheRead, totals.output]);
  }
  for (const { stdout } of [all.search, all.searchAnyCase]) assert.equal(JSON.parse(stdout).hits.length, 1);

  const against = (what, run, other, target) => row(what, run, ` × ${other}`, run.seconds / all[other].seconds, target);
  heading(`The default home (${(bytes / 1e6).toFixed(0)} MB), median of ${values.rounds}`);
  row('baseline', all.baseline);
  against('export', all.export, 'baseline', 0.7);
  against('export, nothing changed', all.again, 'baseline', 0.08);
  against('validate', all.validate, 'baseline', 1);
  const packed = freshExport(standard, '--compress');
  const sizes = readdirSync(BUNDLE, { recursive: true }).map((path) => statSync(join(BUNDLE, path)));
  const size = sizes.reduce((total, stats) => total + (stats.isFile() ? stats.size : 0), 0);
  row('export --compress, one run, by size', packed, ' × the source', size / bytes, 0.35);
  row('ccusage 20.0.24', all.ccusage);
  against('usage, first run', all.usage, 'ccusage', 4);
  against('list, first run', all.list, 'usage', 1.4);
  for (const name of ['usage', 'list']) {
    against(`${name}, repeated`, all[`${name}Again`], 'ccusage', 1);
    against(`${name}, straight after an export`, all[`${name}After`], 'ccusage', 1);
  }
  row('grep -r', all.grep);
  against('search', all.search, 'grep', 4);
  against('search -i', all.searchAnyCase, 'grep');
  assert.equal(JSON.parse(all.searchCommon.stdout).hits.length, 20);
  row('grep -r, a common word', all.grepCommon);
  against('search, a common word, 20 hits', all.searchCommon, 'grep', 4);
}

function blame() {
  const { dir, sessions } = home();
  const { args, sessions: editors } = repositoryFor(dir, join(WORK, 'repository'));
  const view = (...more) => kimiAsr(...more, '--from', dir, '--json');
  const all = medians(
    {
      first: () => (remove(CACHE), view('blame', ...args)),
      cold: () => view('list'),
      list: () => view('list'),
      again: () => view('blame', ...args),
    },
    Number(values.rounds),
  );
  const credited = JSON.parse(all.again.stdout).lines.flatMap(({ editedBy }) => editedBy?.sessionId ?? []);
  assert.equal(new Set(credited).size, editors);
  heading(`A file that ${editors} of ${sessions} sessions edited, median of ${values.rounds}`);
  row('blame, first run', all.first);
  row('list, repeated', all.list);
  row('blame, repeated', all.again, ' × the row above', all.again.seconds / all.list.seconds, 3);
}

/** Times what Kimi waits for, and lets the work in the background end before the next run begins. */
function detachedHook(dir, id) {
  const input = JSON.stringify({ hook_event_name: 'Stop', session_id: id });
  const waited = kimiAsrWith({ input, env: { KIMI_CODE_HOME: dir } }, 'export', '--hook', '--detach', '-o', BUNDLE);
  const queues = join(WORK, 'state/kimi-asr/queues');
  while (readdirSync(queues).some((queue) => readdirSync(join(queues, queue)).length > 0))
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  return waited;
}

function growth() {
  heading(`After one more turn, median of ${values.rounds}`);
  const long = home(1, 560);
  const session = growingSession(long.dir);
  const afterTurn = (run) => () => (session.addTurn(), run());
  const view = (name) => () => kimiAsr(name, '--from', long.dir, '--json');
  const lane = medians(
    {
      full: () => freshExport(long),
      export: afterTurn(() => kimiAsr('export', long.dir, '-o', BUNDLE)),
      cold: view('usage'),
      usage: afterTurn(view('usage')),
      usageAgain: view('usage'),
      list: afterTurn(view('list')),
      listAgain: view('list'),
      node: () => time(process.execPath, ['-e', '0']),
      hook: afterTurn(() => detachedHook(long.dir, session.id)),
    },
    Number(values.rounds),
  );
  const resumed = view('usage')().stdout;
  assert.equal(resumed, kimiAsr('usage', '--from', long.dir, '--json', '--no-cache').stdout);
  session.reset();
  row(`full export, one journal of ${(long.bytes / 1e6).toFixed(0)} MB`, lane.full);
  row('export after a turn', lane.export, ' × the row above', lane.export.seconds / lane.full.seconds, 0.41);
  for (const name of ['usage', 'list']) {
    const again = lane[`${name}Again`];
    row(`${name}, nothing changed`, again);
    row(`${name} after a turn`, lane[name], ' × the row above', lane[name].seconds / again.seconds, 2);
  }

  row('node -e 0', lane.node);
  row("Kimi's wait for the hook", lane.hook, ' × the row above', lane.hook.seconds / lane.node.seconds, 2.5);
}

function scale() {
  heading('Scale; the tenfold pairs are medians of 3');
  const tenfold = (describe, ...sizes) => {
    const [small, large] = sizes.map((args) => home(...args));
    const { first, second } = medians({ first: () => freshExport(small), second: () => freshExport(large) }, 3);
    row(`export, ${describe(small)}`, first);
    row(`export, ${describe(large)}`, second, ' × the row above', second.seconds / first.seconds, 11);
    for (const made of [small, large]) made.discard();
    return second;
  };
  tenfold(({ sessions }) => `${sessions} sessions`, [150], [1500]);
  const longest = tenfold(({ bytes }) => `one journal of ${(bytes / 1e6).toFixed(0)} MB`, [1, 560], [1, 5600]);
  row('the same, by memory', longest, ' MB', longest.megabytes, 400);

  const many = home(18_000, 1, 1, 1);
  const runs = {
    export: () => freshExport(many),
    'export again': () => kimiAsr('export', many.dir, '-o', BUNDLE),
    list: () => kimiAsr('list', '--from', many.dir),
    'list again': () => kimiAsr('list', '--from', many.dir),
  };
  for (const [name, run] of Object.entries(runs)) {
    const result = run();
    row(`${name}, 18,000 small sessions (${(many.bytes / 1e6).toFixed(0)} MB)`, result, ' MB', result.megabytes, 600);
  }
  many.discard();
}

function redaction() {
  const [dir, length] = [join(WORK, 'home-hostile'), 8e6];
  const exportOf = (text) => () => (homeWithOutput(dir, text()), freshExport({ dir }));
  const runs = Object.fromEntries(HOSTILE.map((input) => [input.name, exportOf(() => textOf(input, length))]));
  const { ordinary, ...others } = medians({ ordinary: exportOf(() => ordinaryText(length)), ...runs }, 3);
  heading(`Redaction: export of one tool output of ${length / 1e6} million characters, median of 3`);
  row('ordinary text', ordinary);
  for (const [name, run] of Object.entries(others))
    row(name, run, ' × ordinary text', run.seconds / ordinary.seconds, 5);
  remove(dir);
}

mkdirSync(WORK, { recursive: true });
console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0].model}`);
for (const part of [speed, blame, large, growth, many, pick, statusLine, scale, page, redaction])
  if (positionals.length === 0 || positionals.includes(part.name)) await part(Number(values.rounds));
[BUNDLE, CACHE].forEach(remove);
