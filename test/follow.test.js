// `show --follow` against captures that are played again a line at a time. terminal.test.js runs the command itself.
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTranscript, renderTranscript } from '../dist/index.js';
import { GrowingText } from '../dist/render/transcript/growing-text.js';
import { linesOf, SAMPLE, scratch, write } from './support/files.js';
import { append, dirOf, makeHome, wireOf } from './support/home.js';
import { begin, call, journal, native, prompt, request, turn } from './support/journal.js';

function follower(home) {
  const [text, pieces] = [new GrowingText({}), []];
  const read = () => readTranscript({ from: [home], ref: 'one' });
  const look = async () => (pieces.push(...text.news(await read())), pieces.join(''));
  return { look, shown: async () => [...(await renderTranscript(await read()))].join('') };
}

/** The notes, prompts and replies, without the bars that say whose they are. */
const saidIn = (text) => text.match(/(?<=^[ │]*)(?:! .*|[❯●] \w+)/gm).sort();

test('what is printed while a session grows is what show says of it in the end', async () => {
  const source = dirOf(SAMPLE, 'session_8be06e8f-cb92-4456-ba84-98f08d358319');
  const lines = readdirSync(join(source, 'agents')).flatMap((agent) => {
    let time = 0;
    return linesOf(wireOf(SAMPLE, 'session_8be06e8f-cb92-4456-ba84-98f08d358319', agent)).map((line) => {
      time = Math.max(time, JSON.parse(line).time ?? JSON.parse(line).created_at);
      return { agent, line, time };
    });
  });
  const home = scratch('home');
  write(join(dirOf(home), 'state.json'), readFileSync(join(source, 'state.json')));
  const { look, shown } = follower(home);
  const begun = new Set();
  let followed;
  for (const { agent, line } of lines.sort((a, b) => a.time - b.time)) {
    (begun.has(agent) ? appendFileSync : write)(wireOf(home, 'one', agent), `${line}\n`);
    begun.add(agent);
    followed = await look();
  }
  expect(saidIn(followed)).toContainEqual(expect.stringContaining('429 Too many requests'));
  expect(saidIn(followed).filter((line) => !line.startsWith('! Waiting'))).toEqual(saidIn(await shown()));
  expect(followed.match(/^[^┆\n]*(?:unfinished|interrupted|no result|unlinked).*/gm)).toBeNull();
});

test('a model that thinks, an approval that waits and a call that runs are no failures', async () => {
  const home = makeHome({ one: [prompt('Q'), begin('s'), request('0.1')] });
  const { look } = follower(home);
  expect(await look()).toMatch(/ {2}Q\n$/);
  append(home, [
    native('interaction.request', {
      id: 'i',
      kind: 'approval',
      toolCallId: 'c',
      request: { toolCallId: 'c', action: 'Run npm test' },
    }),
  ]);
  expect(await look()).toMatch(/ {2}Q\n\n! Waiting for your approval.*\n$/);
  append(home, [call('s', 'c', 'Bash', { command: 'npm test' })]);
  expect(await look()).toMatch(/approval.*\n\n⚙ Bash npm test {2}\(started\)\n$/);
});

test('a journal that is cut says so, and goes on from there', async () => {
  const home = makeHome({ one: [...turn(0, 'First', 'A'), ...turn(1, 'Second', 'B')] });
  const { look } = follower(home);
  const before = await look();
  write(wireOf(home), journal([...turn(0, 'First', 'A'), ...turn(2, 'Third', 'C')]));
  expect((await look()).slice(before.length).match(/rewritten|(?<= {2})[A-Z]\w*$/gm)).toEqual([
    'rewritten',
    'Third',
    'C',
  ]);
});
