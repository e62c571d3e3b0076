// What a shared document holds: the page of one turn, and the count of secrets that `show -o` gives.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run } from './support/command.js';
import { readJson, SAMPLE, scratch } from './support/files.js';
import { makeHome } from './support/home.js';
import { native, part, prompt, step, tokens, toolStep, turn } from './support/journal.js';

const refTo = (home, words) => JSON.parse(run(['search', words, '--from', home, '--json']).stdout).hits[0].ref;
const pageOf = (home, ref) => run(['show', ref, '--from', home, '-f', 'html']).stdout;
const deadLinks = (page) =>
  Array.from(page.matchAll(/<a [^>]*?href="#([^"]+)"/g), ([, id]) => id).filter((id) => !page.includes(`id="${id}"`));
const writes = (uuid, path) => toolStep(uuid, 'Write', { path, content: 'x' }, 'Wrote 1 byte');

describe('the page of one turn', () => {
  const home = makeHome({
    one: [
      ...turn(0, 'The salaries are private.', 'Noted.', { usage: tokens(7777, 1), model: 'first-model' }),
      ...writes('w0', '/home/dev/shop/pay.csv'),
      ...turn(1, 'Fix the walrus.', 'Fixed.', { usage: tokens(300, 20) }),
      ...writes('w1', '/home/dev/shop/tusk.js'),
      native('context.apply_compaction', { summary: 'We spoke of the salaries.', compactedCount: 8 }),
      ...turn(2, 'Plan the layoffs.', 'Planned.'),
    ],
  });

  test('has its own title, files, models and tokens, and nothing of the others', () => {
    const page = pageOf(home, refTo(home, 'walrus'));
    expect(page).toContain('<title>Fix the walrus.</title>');
    expect(page).toContain('tusk.js');
    expect(page).toContain('400 in, 30 out, over 2 requests');
    expect(page.match(/class="slot"/g)).toHaveLength(2);
    for (const other of ['salaries', 'pay.csv', 'layoffs', 'first-model', '7,777']) expect(page).not.toContain(other);
    expect(deadLinks(page)).toEqual([]);
  });

  test('has a summary of earlier turns only if the reference names it', () => {
    expect(pageOf(home, refTo(home, 'walrus'))).toContain('summary is left out');
    expect(pageOf(home, refTo(home, 'We spoke of'))).toContain('We spoke of the salaries.');
  });

  test('has the subagents of that turn only', () => {
    const { fix } = readJson(join(SAMPLE, 'truth.json')).sessions;
    const [first, later] = ['L6', 'L72'].map((record) => pageOf(SAMPLE, `${fix}/main#${record}`));
    expect(first).toContain('Only test.js calls it.');
    expect(later).not.toContain('agent-0');
    expect([...deadLinks(first), ...deadLinks(later)]).toEqual([]);
  });

  test('leaves out the history that a subagent copied from its caller', () => {
    const task = { kind: 'system_trigger', name: 'subagent' };
    const forked = makeHome({
      one: {
        lanes: {
          main: [
            ...turn(0, 'The salaries are private.', 'Noted.'),
            ...turn(1, 'Fix the walrus.', 'I will delegate.'),
            ...toolStep('d', 'Agent', { prompt: 'Find the tusk.' }, 'agent_id: agent-0\nstatus: completed\n'),
          ],
          'agent-0': [
            prompt('The salaries are private.'),
            prompt('You are a fork.', { kind: 'injection', variant: 'fork_context' }),
            prompt('Find the tusk.', task),
            ...step('c', [part('c', 'It is in tusk.js.')]),
          ],
        },
        state: { agents: { main: {}, 'agent-0': { parentAgentId: 'main', forkedFrom: 'main' } } },
      },
    });
    const page = pageOf(forked, refTo(forked, 'walrus'));
    expect(page).toContain('It is in tusk.js.');
    expect(page).not.toContain('salaries');
  });
});

test.each(['html', 'md', 'txt', 'jsonl'])('show -o says how many secrets the .%s file hides', (ending) => {
  const home = makeHome({
    one: [
      ...turn(0, 'Use DB_PASSWORD=quince4-Lantern-92 here.', 'DB_PASSWORD=quince4-Lantern-92 is set.'),
      ...toolStep('b', 'Bash', { command: 'API_TOKEN=9fKq2-Walnut-77x ./deploy', timeout: 5 }, 'ok'),
      ...turn(1, 'Fix the walrus.', 'Fixed.'),
    ],
  });
  const said = (ref) => run(['show', ref, '--from', home, '-o', scratch(`out.${ending}`)]).stderr;
  expect(said('one')).toMatch(/^Hid 2 secrets\.$/m);
  if (ending === 'html') expect(said(refTo(home, 'walrus'))).toMatch(/^Found no secret to hide\.$/m);
});
