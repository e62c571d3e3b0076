// The published cases run in checks/. These are the spec's rules once more, and our own.
import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { validatePaths } from '../dist/index.js';
import { withOddField } from './support/arbitrary.js';
import { run } from './support/command.js';
import { edit, filesIn, readJsonl, scratch, write } from './support/files.js';
import { exported, KIMI, LOCAL, makeHome, streamPath } from './support/home.js';
import { call, journal, native, result, step, turn } from './support/journal.js';

const HEADER = {
  type: 'session',
  id: 's',
  formatVersion: '0.1',
  agent: { name: 'org.example.agent' },
  sessionId: '1',
  producer: { name: 'other', version: '1', method: 'native' },
};
const streamOf = (records, name = 'a.jsonl') => write(scratch(name), journal(records));
const findings = async (path) => (await validatePaths([path])).files.flatMap(({ diagnostics }) => diagnostics);
const codes = async (path) => (await findings(path)).map(({ code }) => code);
const [toolCall, toolResult] = [
  { type: 'tool_call', id: 'c', callId: '1', name: 'Read' },
  { type: 'tool_result', id: 'r', callId: '1', status: 'completed' },
];
const vcs = { type: 'vcs', id: 'v', action: 'commit', status: 'completed', evidence: 'parsed_output' };

describe('a stream from any producer', () => {
  test.each([
    ['ASR-001 blank-line', ['\n']],
    ['ASR-001 invalid-json', ['{\n']],
    ['ASR-001 not-object', ['1\n']],
    ['ASR-001 duplicate-key', ['{"type":"gap","id":"g","reason":"x","reason":"y"}\n']],
    ['ASR-001 limit', [`${'['.repeat(100_000)}\n`]],
    ['ASR-002 extra-header', [{ ...HEADER, id: 't' }]],
    ['ASR-006 schema.format', [{ type: 'gap', id: 'g', reason: 'x', ts: '2026-02-30T00:00:00Z' }]],
    ['ASR-007 duplicate-id', [{ type: 'gap', id: 's', reason: 'x' }]],
    ['ASR-017 schema.pattern', [{ type: 'gap', id: 'g', reason: 'x', _meta: { [`${KIMI}/partCount`]: 1 } }]],
    ['ASR-026 duplicate-result', [toolCall, toolResult, { ...toolResult, id: 'r2' }]],
    ['ASR-032 parent-count', [{ ...vcs, parents: [], parentCount: 1 }]],
    ['ASR-035 missing-model-loss', [{ type: 'inference', id: 'i' }]],
    ['ASR-079 unresolved-approval', [toolCall, { ...toolResult, approvalId: 'a' }]],
    [
      'ASR-079 approval-call-mismatch',
      [
        toolCall,
        { ...toolResult, approvalId: 'a' },
        { ...toolCall, id: 'c2', callId: '2' },
        { ...toolResult, id: 'r2', callId: '2' },
        { type: 'approval', id: 'a', decision: 'approved', callId: '2' },
      ],
    ],
    ['ASR-070 incomplete-line', ['{']],
    ['ASR-070 unknown-type', [{ type: 'org.example/note', id: 'n' }]],
    ['ASR-070 call-without-result', [toolCall]],
    ['ASR-070 unpaired-result', [toolResult]],
    ['ASR-070 unresolved-inference', [{ type: 'message', id: 'm', role: 'assistant', content: [], inferenceId: 'i' }]],
  ])('%s', async (expected, records) => {
    const found = await findings(streamOf([HEADER, ...records]));
    expect(found.map(({ requirement, code }) => `${requirement} ${code}`)).toEqual([expected]);
    expect(found[0].severity).toBe(expected.startsWith('ASR-070') ? 'warning' : 'error');
  });

  test('an annotation file has rules of its own', async () => {
    const note = {
      type: 'annotation',
      id: 'a',
      session: 'org.example.agent:1',
      kind: 'title',
      at: '2026-03-01T00:00:00Z',
      source: { name: 'x' },
      data: { title: 'T' },
    };
    expect(await codes(streamOf([note, { ...note, id: 'b', supersedes: 'z' }], 'a.annotations.jsonl'))).toEqual([
      'supersedes',
    ]);
  });

  test('one file gives one result, several give files and a summary', () => {
    const [good, bad] = [streamOf([HEADER]), streamOf([toolCall, toolResult])];
    const missing = {
      severity: 'error',
      requirement: 'ASR-002',
      code: 'missing-header',
      line: 1,
      pointer: '/type',
      message: expect.any(String),
    };
    expect(run(['validate', bad, '--json']).json).toEqual({
      valid: false,
      errors: 1,
      warnings: 0,
      diagnostics: [missing],
    });
    expect(run(['validate', dirname(good), bad, '--json'])).toMatchObject({
      status: 1,
      json: { files: [{ file: good, valid: true }, { file: bad }], summary: { files: 2, errors: 1 } },
    });
    expect(run(['validate', bad]).stdout).toContain(
      `${bad}:1: error: /type: line 1 must be a session record [ASR-002 missing-header]`,
    );
    expect([run(['validate', good]).status, run(['validate', scratch()]).status]).toEqual([0, 2]);
  });
});

const spawn = native('subagent.spawned', { subagentId: 'a', parentToolCallId: 'c' });
const ours = (profile) => {
  const main = [
    ...turn(0, 'Q', 'A'),
    ...step('b', [call('b', 'c', 'Agent', {}), spawn, result('c', 'x')]),
    '{"type":"x","n":1e999}\n',
  ];
  return exported(makeHome({ one: { lanes: { main, a: [] } } }), { profile });
};

describe('our own streams', () => {
  test.each(['registry', '0.1'])('%s draws no warning', async (profile) => {
    expect(await findings((await ours(profile)).bundle)).toEqual([]);
  });

  const find = (records, type) => records.find((record) => record.type === type);
  test.each([
    ['identity', (records) => (records[0].namespace = 'other')],
    ['snapshot-missing', (records) => records.pop()],
    ['snapshot-not-last', (records) => records.push({ type: 'session_info', id: 'late', title: 'T' })],
    [
      'destination-shape',
      (records) => (records.find(({ author }) => author === 'model')._meta[`${KIMI}/partCount`] = 'two'),
    ],
    ['unregistered-destination', (records) => (records[1]._meta[`${KIMI}/details`] = {})],
    ['position', (records) => (records[2]._meta[`${LOCAL}/line`] = 1)],
    ['join-not-unique', (records) => records.splice(1, 0, { ...toolCall, callId: 'c' })],
    ['model-content', (records) => (find(records, 'tool_result').content = [])],
    ['served-model', (records) => (find(records, 'inference').model.id = 'coder-1')],
    ['loss-undeclared', (records) => (records[0].missing = [])],
  ])('%s', async (code, change) => {
    const records = readJsonl(streamPath((await ours()).bundle));
    change(records);
    const errors = (await findings(streamOf(records))).filter(({ severity }) => severity === 'error');
    expect(errors).toMatchObject([{ requirement: 'registry', code }]);
  });
});

describe('a bundle', () => {
  const blobIn = (bundle) =>
    join(
      bundle,
      filesIn(bundle).find((path) => path.startsWith('blobs/')),
    );
  const inManifest = (from, to) => (bundle) => edit(join(bundle, 'bundle.json'), (all) => all.replace(from, to));
  test.each([
    ['digest-mismatch', (bundle) => edit(streamPath(bundle), (all) => all.replace('"Q"', '"q"'))],
    ['count-mismatch', inManifest(/"recordCount": /, '$&1')],
    ['unreadable', (bundle) => rmSync(streamPath(bundle))],
    ['blob-missing', (bundle) => rmSync(blobIn(bundle))],
    ['blob-damaged', (bundle) => write(blobIn(bundle), 'x')],
    [
      'broken-link',
      (bundle) => edit(streamPath(bundle, 'one', 'a'), (all) => all.replace('CallId":"c"', 'CallId":"d"')),
    ],
    ['unsafe-path', inManifest('sessions/one/a.jsonl', '../a.jsonl')],
    ['invalid-json', inManifest(/}\s*$/, '')],
  ])('%s', async (code, damage) => {
    const { bundle } = await ours();
    damage(bundle);
    expect(await findings(bundle)).toContainEqual(
      expect.objectContaining({ severity: 'error', requirement: 'bundle', code }),
    );
  });
});

test('no stream crashes the validator, and every line that is not a JSON object is named', async () => {
  const path = scratch('fuzz.jsonl');
  const streams = await Promise.all(
    ['registry', '0.1'].map(async (profile) => readJsonl(streamPath((await ours(profile)).bundle))),
  );
  const change = fc.tuple(fc.nat(), fc.nat(), fc.jsonValue({ maxDepth: 2 }), fc.boolean());
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...streams), fc.array(change, { maxLength: 6 }), async (records, changes) => {
      const lines = records.map((record) => JSON.stringify(record));
      for (const [which, place, odd, tears] of changes) {
        const at = which % lines.length;
        lines[at] = tears ? lines[at].slice(0, place % 40) : JSON.stringify(withOddField(records[at], place, odd));
      }
      writeFileSync(path, `${lines.join('\n')}\n`);
      const torn = lines.flatMap((line, at) => (line.length < 40 && !line.endsWith('}') ? at + 1 : []));
      const found = await findings(path);
      expect(found.filter(({ requirement }) => requirement === 'ASR-001').map(({ line }) => line)).toEqual(torn);
    }),
    { numRuns: 1500 },
  );
});
