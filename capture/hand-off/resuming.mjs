// Has an agent go on with a session, and catches what it sends to its model.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { AGENTS, MODEL } from './agents.mjs';
import { kimisHistory } from './history.mjs';

export const PROMPT = 'Carry on from here';

/** The first request with the agent's tools that the model gets during `act`. One without them asks for a title. */
export async function requestDuring({ model }, act) {
  const sent = [];
  model.onRequest = ({ protocol }, request) => request.tools?.length > 0 && sent.push({ protocol, request });
  await act(sent);
  assert.ok(sent.length > 0, 'the model was not asked');
  return sent[0];
}

/** What the agent sends for the next prompt, after `resume` with these flags. */
export async function handOver(c, id, agent, flags = '') {
  const report = JSON.parse(c.sh(`cd / && kimi-asr resume ${id} --in ${agent} --json ${flags}`));
  const { command, next, cwd } = report;
  const written = readFileSync(report.file, 'utf8');
  if (next) await c.succeed(command, cwd);
  const sent = await requestDuring(c, () => c.succeed(AGENTS[agent].once(next ?? command, PROMPT), cwd));
  assert.equal(sent.request.model, MODEL);
  return { ...sent, report, written };
}

/** The history that Kimi sends when a shell runs the command that `resume` has printed. */
export async function inKimi(c, printed, flags = '') {
  const line = `kimi() { ${c.node} ${c.kimi.entry} "$@" ${flags} -p '${PROMPT}'; }; ${printed}`;
  return kimisHistory(await requestDuring(c, () => c.succeed(['bash', '-c', line], '/')), []);
}
