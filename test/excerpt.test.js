// `show -f jsonl` is one ASR stream; `show --json` lists the records as their lanes have them.
import { expect, test } from 'vitest';
import { readTranscript, renderTranscript, validatePaths } from '../dist/index.js';
import { readJsonl, scratch, write } from './support/files.js';
import { KIMI, makeHome } from './support/home.js';
import { begin, call, end, native, part, prompt, result, step, tokens, turn } from './support/journal.js';

const spawn = native('subagent.spawned', { subagentId: 'agent-0', parentToolCallId: 'c' });
// The two lanes use the same line numbers and the same call ID, and the child names no model.
const LANES = {
  main: [
    prompt('Delegate.'),
    ...step('a', [call('a', 'c', 'Agent', {}), spawn, result('c', 'Done.')]),
    ...turn(1, 'Next.', 'Yes.'),
  ],
  'agent-0': [
    prompt('Task.'),
    begin('b'),
    part('b', 'Reading.'),
    call('b', 'c', 'Read', {}),
    result('c', 'x'),
    end('b', tokens(5, 1)),
  ],
};

async function render(lanes, ref, format) {
  const transcript = await readTranscript({ from: [makeHome({ one: { lanes } })], ref });
  return [...(await renderTranscript(transcript, { format }))].join('');
}

async function validStream(lanes, ref) {
  const path = write(scratch('shown.jsonl'), await render(lanes, ref, 'jsonl'));
  expect((await validatePaths([path])).files[0].diagnostics).toEqual([]);
  return readJsonl(path);
}

const textsOf = (records) => records.flatMap(({ type, content }) => (type === 'message' ? content[0].text : []));

test.each([
  ['one', 'main', ['Delegate.', 'Task.', 'Reading.', 'Next.', 'Yes.']],
  ['one#L1', 'main', ['Delegate.', 'Task.', 'Reading.']],
  ['one#msg-s1', 'main', ['Next.', 'Yes.']],
  ['one/agent-0', 'agent-0', ['Task.', 'Reading.']],
])('%s is a valid stream of %s', async (ref, sessionId, texts) => {
  const records = await validStream(LANES, ref);
  expect(records[0]).toMatchObject({ sessionId, namespace: 'one', missing: expect.arrayContaining(['excerpt']) });
  expect(textsOf(records)).toEqual(texts);
});

test("a subagent's records are copies that name their source", async () => {
  const copies = (await validStream(LANES, 'one')).filter(({ copiedFrom }) => copiedFrom);
  expect(textsOf(copies)).toEqual(['Task.', 'Reading.']);
  expect(copies[0]).toMatchObject({ id: 'agent-0/L1', copiedFrom: { session: `${KIMI}:one:agent-0`, record: 'L1' } });
});

test('an empty lane is valid too, with or without a subagent', async () => {
  expect(await validStream({ main: [] }, 'one')).toHaveLength(1);
  expect(textsOf(await validStream({ ...LANES, main: [] }, 'one'))).toEqual(['Task.', 'Reading.']);
});

test('--json has no header or request, and the IDs of the lanes', async () => {
  const { records } = JSON.parse(await render(LANES, 'one#L1', 'json'));
  expect(records.map(({ id }) => id)).toEqual(['L1', 'L5', 'L7', 'L1', 'msg-b', 'L4', 'L5']);
});
