// `npm run test:explain`: real Kimi Code against a model that counts each request's tokens from its content. Waste is
// planted, and `explain` must find it first, and come within 5% of what the model counted.
import assert from 'node:assert/strict';
import { withCommand } from './command.mjs';
import { agent, bash, calls, read, report, say, summary } from './script.mjs';

/** Like a real tokenizer, it gives more tokens for each character to digits and signs than to words. */
const countTokens = (value) => JSON.stringify(value).match(/ ?[A-Za-z]{1,8}|\d{1,3}|\\.|[^\w\s]{1,2}|\s+|_/g).length;
const total = (numbers) => numbers.reduce((all, number) => all + number, 0);

/** Has the model count by content, and cache what a request shares with that agent's last one to the same model. */
function countByContent(model) {
  const [lastOf, carried] = [new Map(), []];
  model.tokensOf = ({ agent: name, purpose }, { model: asked, tools = [], messages }, reply) => {
    const items = [tools, ...messages];
    const last = lastOf.get(`${name} ${asked}`) ?? [];
    const differs = items.findIndex((item, at) => JSON.stringify(item) !== JSON.stringify(last[at]));
    const inputCacheRead = total(items.slice(0, differs < 0 ? undefined : differs).map(countTokens));
    const inputOther = total(items.map(countTokens)) - inputCacheRead;
    lastOf.set(`${name} ${asked}`, items);
    if (purpose === 'step') carried.push(...messages);
    return { inputOther, inputCacheRead, inputCacheCreation: 0, output: countTokens(reply) };
  };
  const costOf = (isMeant) => total(carried.filter(isMeant).map(countTokens));
  return {
    ofResults: (...ids) => costOf(({ tool_call_id: id }) => ids.includes(id)),
    ofCalls: (...ids) => costOf(({ tool_calls: made = [] }) => made.some(({ id }) => ids.includes(id))),
  };
}

const logOf = (lines, word) =>
  Array.from({ length: lines }, (_, at) => `[${1000 + at * 7}] ${word} module ${at} took ${(at * 37) % 900} ms\n`).join(
    '',
  );
const FILES = {
  'build.log': logOf(1000, 'compiled'),
  'test.log': logOf(600, 'checked'),
  'notes.txt': logOf(120, 'noted'),
};

/** Holds the first findings to the planted ones, in their order, and the parts to the model's total. */
function check(c, planted) {
  const { parts, findings } = JSON.parse(c.sh('kimi-asr explain --json'));
  const counted = total(c.model.requests.flatMap(({ tokens = {} }) => Object.values(tokens)));
  assert.equal(total(parts.map(({ tokens }) => tokens)), counted);
  c.note('planted', { planted });
  console.log(c.sh('kimi-asr explain'));
  for (const [at, [kind, tokens]] of planted.entries()) {
    const error = findings[at].tokens / tokens - 1;
    console.log(`  ${kind}: counted ${tokens}, found ${findings[at].tokens} (${(100 * error).toFixed(1)}%)`);
    assert.equal(findings[at].kind, kind);
    assert.ok(Math.abs(error) <= 0.05);
  }
  if (planted.length === 0) assert.deepEqual(findings, []);
}

const scenario = (about, play) =>
  withCommand({
    about,
    files: FILES,
    async run(c, model) {
      const cost = countByContent(model);
      const server = await c.server();
      await server.open('first');
      const ask = (text, ...replies) => (model.main(...replies, say('Done.')), server.prompt(text));
      const planted = await play({ model, server, ask, cost });
      await server.close();
      check(c, planted);
    },
  });

const reads = (...paths) => paths.map((path) => calls(read(path)));
const SMALL = ['README.md', 'package.json', 'src/cart.js', 'src/tax.js', 'test.js'];

export const scenarios = {
  quiet: scenario('Nothing is wasted', async ({ ask }) => {
    await ask('Look at the project.', ...reads(...SMALL));
    await ask('Thank you.');
    return [];
  }),
  'large-output': scenario(
    'One log stays until a compaction, and another until an undo',
    async ({ model, server, ask, cost }) => {
      await ask('Why is the build slow?', calls(bash('cat build.log', 'build'), read('src/tax.js')));
      await ask('Look at the project.', ...reads(...SMALL.slice(0, 3)));
      await ask('And the tests?', calls(bash('cat test.log', 'tests')), ...reads('test.js'));
      await server.act('undo', ':undo', { count: 1 });
      await ask('Go on.', calls(bash('ls')));
      model.compaction(summary('The build is slow.'));
      await server.compact();
      await ask('Go on again.', calls(bash('ls src')), calls(bash('pwd')));
      return [
        ['large-output', cost.ofResults('build')],
        ['large-output', cost.ofResults('tests')],
      ];
    },
  ),
  subagent: scenario('A subagent reads a log, and goes on for many steps', async ({ model, ask, cost }) => {
    const task = 'Study the build.';
    const steps = [calls(bash('cat build.log', 'build')), ...reads(...SMALL), calls(bash('ls')), calls(bash('pwd'))];
    model.agent('agent-0', task, ...steps, report('It is slow.'));
    await ask('Why is the build slow?', calls(agent('Study', task)));
    return [['large-output', cost.ofResults('build')]];
  }),
  'failing-call': scenario('One command fails five times in the same way', async ({ ask, cost }) => {
    const ids = ['a', 'b', 'c', 'd', 'e'];
    await ask('Make the check pass.', ...ids.map((id) => calls(bash('cat notes.txt; exit 1', id))));
    await ask('Look at the project.', ...reads(...SMALL.slice(0, 2)));
    const costOf = (some) => cost.ofResults(...some) + cost.ofCalls(...some);
    return [
      ['failing-call', costOf(ids)],
      ['repeated-call', costOf(ids.slice(1))],
    ];
  }),
  'cache-miss': scenario('The model is changed in the middle of a session', async ({ model, server, ask }) => {
    await ask('Look at the project.', ...reads(...SMALL.slice(0, 2)));
    const { inputOther, inputCacheRead } = model.requests.at(-1).tokens;
    await server.configure({ model: 'mock/fast' });
    await ask('Go on.');
    return [['cache-miss', inputOther + inputCacheRead]];
  }),
};
