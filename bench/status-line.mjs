// The status line beside `node -e 0`. Usage by itself: status-line.mjs [rounds]
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { caughtUp } from '../test/support/status-line.js';
import { here, home, kimiAsrWith, remove, time, WORK } from './measure.mjs';
import { growingSession } from './turn.mjs';

const [MOST_TIMES_NODE, MOST_MEGABYTES] = [3, 80];
const OWN = join(WORK, 'status-line');
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

async function measure(what, { dir }, rounds) {
  remove(OWN);
  mkdirSync(join(OWN, 'kimi-asr'), { recursive: true });
  const settings = 'reset_at = "2026-12-26T05:00:00Z"\n[prices]\n"bench/coder" = "kimi-k3"\n';
  writeFileSync(join(OWN, 'kimi-asr/config.toml'), settings);
  const env = { KIMI_CODE_HOME: dir, XDG_CONFIG_HOME: OWN, XDG_STATE_HOME: OWN, XDG_CACHE_HOME: join(OWN, 'cache') };
  const session = growingSession(dir);
  const input = JSON.stringify({ model: 'coder', cwd: session.cwd, gitBranch: 'main', sessionId: session.id });
  const kimiAsr = (...args) => kimiAsrWith({ env, input }, ...args);

  /** Memory is measured in runs of their own, because the probe takes time to load. */
  async function row(when, prepare, count, hasTarget) {
    const [ours, node, megabytes] = [[], [], []];
    for (let round = 0; round < count; round++) {
      prepare();
      node.push(time(process.execPath, ['-e', '0'], env).seconds);
      ours.push(time(process.execPath, [here('../dist/cli/main.js'), 'statusline'], env, input).seconds);
      await caughtUp(env);
      if (round % 4 > 0) continue;
      prepare();
      megabytes.push(kimiAsr('statusline').megabytes);
      await caughtUp(env);
    }
    const [ratio, peak] = [median(ours.map((seconds, at) => seconds / node[at])), Math.max(...megabytes)];
    const isMissed = ratio > MOST_TIMES_NODE || peak > MOST_MEGABYTES;
    const goal = hasTarget ? `${MOST_TIMES_NODE}, ${MOST_MEGABYTES} MB${isMissed ? ' MISSED' : ''}` : '';
    const cells = [`${(median(ours) * 1000).toFixed(0)} ms`, `${peak.toFixed(0)} MB`, ratio.toFixed(2), goal];
    console.log(`| ${what}, ${when} | ${cells.join(' | ')} |`);
  }

  try {
    await row('cold cache', () => remove(env.XDG_CACHE_HOME), 1, false);
    await row('nothing new', () => undefined, rounds, true);
    await row('after a new turn', session.addTurn, rounds, true);
    const { totals } = JSON.parse(kimiAsr('usage', '--session', session.id, '--no-config', '--json').stdout);
    const shown = JSON.parse(kimiAsr('statusline', '--json').stdout).session;
    assert.deepEqual([shown.inputTokens, shown.outputTokens], [totals.inputTokens, totals.outputTokens]);
    await caughtUp(env);
  } finally {
    session.reset();
  }
}

export async function statusLine(rounds = 21) {
  console.log(`\nThe status line, median of ${rounds}\n\n| Run | Time | Memory | × node -e 0 | At most |`);
  console.log('|---|--:|--:|--:|--:|');
  const long = home(1, 560);
  await measure(`a journal of ${(long.bytes / 1e6).toFixed(0)} MB`, long, rounds);
  await measure('10,000 sessions', home(10_000, 1, 1, 1), rounds);
  remove(OWN);
}

if (process.argv[1] === here('status-line.mjs')) await statusLine(Number(process.argv[2] ?? 21));
