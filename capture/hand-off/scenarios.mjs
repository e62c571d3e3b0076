// `npm run test:hand-off`: each capture goes on in Kimi and in the other agents, and all must send the same history.
import assert from 'node:assert/strict';
import { cpSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CAPTURES } from '../../checks/shared.js';
import { digests, readJson } from '../../test/support/files.js';
import { withCommand } from '../command.mjs';
import { HOME } from '../context.mjs';
import { Tui } from '../drivers.mjs';
import { say } from '../script.mjs';
import { AGENTS, MODEL, withAgents } from './agents.mjs';
import { kimisHistory, othersHistory } from './history.mjs';
import { itemsOf } from './requests.mjs';
import { handOver, inKimi, PROMPT, requestDuring } from './resuming.mjs';
import { scenarios as roundTrips } from './way-back.mjs';

const RELEASE = join(CAPTURES, '2.1.0');

/** `run` gets the capture's truth, and finds the capture in Kimi's home. */
const withCapture = (name, about, run) =>
  withCommand(
    withAgents({
      about,
      mounts: { [`${HOME}/capture`]: join(RELEASE, name) },
      run(c) {
        cpSync(`${HOME}/capture`, c.kimiHome, { recursive: true });
        return run(c, readJson(`${c.kimiHome}/truth.json`));
      },
    }),
  );

async function kimisOwn(c, label, { sessions, requests }) {
  c.use(label, sessions[label]);
  const failed = requests.filter(({ outcome }) => outcome === 'cut').map(({ text }) => text);
  const history = kimisHistory(await requestDuring(c, () => c.print(PROMPT)), failed);
  assert.ok(history.lines.length > 2, 'Kimi sent no history');
  return history;
}

const everyAgent = (name) =>
  withCapture(name, `The sessions of the capture ${name} go on in each agent`, async (c, truth) => {
    const thinking = truth.requests.flatMap(({ think, signature, redacted }) => [think, signature, redacted]);
    for (const [label, id] of Object.entries(truth.sessions)) {
      const [before, histories] = [digests(c.kimiHome), {}];
      for (const agent in AGENTS) {
        const sent = await handOver(c, id, agent);
        for (const text of [...thinking.filter(Boolean), '<system-reminder>'])
          assert.ok(!sent.written.includes(text), `${agent} was given "${text}"`);
        const first = itemsOf(sent.protocol, sent.request).find(({ text }) => !text?.startsWith('<'));
        assert.match(first.text, /^\[This conversation began in Kimi Code/);
        histories[agent] = othersHistory(sent);
      }
      assert.deepEqual(digests(c.kimiHome), before);
      const expected = await kimisOwn(c, label, truth);
      for (const agent in AGENTS) assert.deepEqual({ [agent]: histories[agent] }, { [agent]: expected });
    }
  });

const shortened = withCapture('coding', 'A history that was cut to fit is well formed too', async (c, truth) => {
  const histories = [];
  for (const agent in AGENTS) {
    const output = agent === 'codex' ? '' : `-o ~/${agent}.jsonl`;
    const sent = await handOver(c, truth.sessions.first, agent, `--max-tokens 1000 ${output}`);
    assert.ok(sent.report.left.overLimit > 0);
    histories.push(othersHistory(sent).lines);
  }
  const { lines } = await kimisOwn(c, 'first', truth);
  for (const history of histories) {
    assert.ok(history.includes('user: ## Goal'));
    assert.deepEqual(history.slice(-3), lines.slice(-3));
  }
});

const screens = withCapture('coding', 'The printed command opens each agent on the history', async (c, truth) => {
  const histories = {};
  for (const agent in AGENTS) {
    const tui = new Tui(c, agent);
    c.processes.push(tui);
    tui.start(['sh', '-c', c.sh(`kimi-asr resume ${truth.sessions.first} --in ${agent}`)]);
    await tui.waitFor(/There is no .?src\/missing\.js/);
    c.model.main(say('Carried on.', { repeat: true }));
    const sent = await requestDuring(c, async () => {
      await tui.enter(PROMPT, 1);
      await tui.waitFor(/Carried on\./);
    });
    assert.equal(sent.request.model, MODEL);
    histories[agent] = othersHistory(sent);
    tui.kill();
  }
  const expected = await kimisOwn(c, 'first', truth);
  for (const agent in AGENTS) assert.deepEqual({ [agent]: histories[agent] }, { [agent]: expected });
});

const resumeInKimi = (c, id, flags) => inKimi(c, c.sh(`cd / && kimi-asr resume ${id} ${flags}`).trim());

const moved = withCapture(
  'coding',
  'A session follows its project, from the home and from an archive',
  async (c, truth) => {
    const [id, store] = [truth.sessions.first, `${HOME}/store`];
    c.sh('kimi-asr export -q -o ~/archive');
    const expected = await kimisOwn(c, 'first', truth);
    const map = `--map ${c.cwd}=${store}`;
    renameSync(c.cwd, store);
    c.cwd = store;

    const { lines } = await resumeInKimi(c, id, map);
    assert.deepEqual(lines.slice(0, expected.lines.length), expected.lines);

    for (const path of ['sessions', 'session_index.jsonl']) rmSync(`${c.kimiHome}/${path}`, { recursive: true });
    for (const agent in AGENTS) {
      const sent = await handOver(c, id, agent, `--from ~/archive ${map}`);
      assert.deepEqual([agent, sent.report.cwd, othersHistory(sent)], [agent, store, expected]);
    }
    assert.deepEqual(await resumeInKimi(c, id, `--from ~/archive ${map}`), expected);
  },
);

export const scenarios = {
  ...Object.fromEntries(readdirSync(RELEASE).map((name) => [name, everyAgent(name)])),
  moved,
  shortened,
  screens,
  ...roundTrips,
};
