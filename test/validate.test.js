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

const gap = { type: 'gap', id: 'g', reason: 'x' };
const said = (...content) => ({ type: 'message', id: 'm', role: 'user', content });
const info = (fields) => ({ type: 'session_info', id: 'i', ...fields });
const inference = (fields) => ({ type: 'inference', id: 'i', model: { id: 'm' }, ...fields });
const change = (fields) => ({ type: 'file_change', id: 'f', path: 'a', op: 'add', status: 'applied', ...fields });
const approval = (fields) => ({ type: 'approval', id: 'a', decision: 'approved', ...fields });
const [SHA1, SHA256] = ['a'.repeat(40), 'b'.repeat(64)];
const NOTE = {
  type: 'annotation',
  id: 'a',
  session: 'org.example.agent:1',
  kind: 'title',
  at: '2026-03-01T00:00:00Z',
  source: { name: 'x' },
  data: { title: 'T' },
};
const header = (fields) => () => streamOf([{ ...HEADER, ...fields }]);
const notes =
  (...records) =>
  () =>
    streamOf(records, 'a.annotations.jsonl');

// Each case is the records after a sound header, or makes a whole file. It must draw that one finding alone.
// These are the errors that ASR-069 lists, under the requirement that each breaks.
const ERRORS = [
  ['ASR-001 blank-line', ['\n']],
  ['ASR-001 invalid-json', ['{\n']],
  ['ASR-001 invalid-utf8', [Buffer.from([0xff, 0x0a])]],
  ['ASR-001 not-object', ['1\n']],
  ['ASR-001 duplicate-key', ['{"type":"gap","id":"g","reason":"x","reaso\\u006e":"y"}\n']],
  ['ASR-001 limit', [`${'['.repeat(100_000)}\n`]],
  ['ASR-002 missing-header', () => streamOf([])],
  ['ASR-002 extra-header', [{ ...HEADER, id: 't' }]],
  ['ASR-002 schema.const', header({ formatVersion: '0.2' })],
  ['ASR-006 schema.required', [{ type: 'gap', reason: 'x' }]],
  ['ASR-006 schema.format', [{ ...gap, ts: '2026-02-30T00:00:00Z' }]],
  ['ASR-007 duplicate-id', [{ ...gap, id: 's' }]],
  ['ASR-007 schema.maxLength', [{ ...gap, id: 'x'.repeat(257) }]],
  ['ASR-007 schema.pattern', [{ ...gap, id: 'a\tb' }]],
  ['ASR-010 schema.pattern', header({ agent: { name: 'unlisted' } })],
  ['ASR-010 schema.minLength', header({ namespace: '' })],
  ['ASR-011 schema.pattern', [{ ...said(), from: 'org.example.agent:1#record' }]],
  ['ASR-011 schema.pattern', [{ ...said(), from: 'org.example.agent:a%3ab' }]],
  ['ASR-012 schema.pattern', header({ cwd: 'relative' })],
  ['ASR-012 schema.pattern', [change({ path: 'src\\a.js' })]],
  ['ASR-013 schema.required', [said({ type: 'image' })]],
  ['ASR-015 schema.not', [said({ type: 'reasoning', visibility: 'encrypted', text: 'x' })]],
  ['ASR-017 schema.pattern', [{ ...gap, _meta: { [`${KIMI}/partCount`]: 1 } }]],
  ['ASR-017 schema.pattern', [said({ type: 'example/part' })]],
  ['ASR-019 schema.required', header({ producer: { name: 'x', version: '1' } })],
  ['ASR-019 schema.anyOf', header({ user: { source: 'os' } })],
  ['ASR-020 schema.anyOf', [info()]],
  ['ASR-021 schema.required', [{ type: 'message', id: 'm', role: 'user' }]],
  ['ASR-023 schema.not', [{ ...toolCall, input: {}, inputText: '' }, toolResult]],
  ['ASR-025 schema.type', [toolCall, { ...toolResult, exec: { exitCode: '0' } }]],
  ['ASR-026 duplicate-result', [toolCall, toolResult, { ...toolResult, id: 'r2' }]],
  ['ASR-027 schema.required', [change({ op: 'move' })]],
  ['ASR-027 schema.not', [change({ patch: '', edits: [] })]],
  ['ASR-027 schema.not', [change({ callId: '1', actor: 'human' })]],
  ['ASR-030 schema.pattern', [change({ before: { objectId: SHA256 } })]],
  ['ASR-031 schema.not', [{ ...vcs, commit: SHA1, commitPrefix: 'aaaaaaa' }]],
  ['ASR-031 schema.pattern', [{ ...vcs, commitPrefix: 'aaaaaa' }]],
  ['ASR-031 schema.anyOf', [{ ...vcs, pr: { number: 1 } }]],
  ['ASR-032 parent-count', [{ ...vcs, parents: [], parentCount: 1 }]],
  ['ASR-032 identical-rewrite', [{ ...vcs, rewrites: [{ from: SHA1, to: SHA1 }] }]],
  ['ASR-032 mixed-commit-lengths', notes({ ...NOTE, kind: 'vcs', data: { ...vcs, commit: SHA1, parents: [SHA256] } })],
  ['ASR-035 missing-model-loss', [{ type: 'inference', id: 'i' }]],
  ['ASR-035 schema.anyOf', [inference({ model: { provider: 'x' } })]],
  ['ASR-036 schema.minimum', [inference({ usage: { inputTokens: -1 } })]],
  ['ASR-037 schema.required', [inference({ cost: { amount: 1 } })]],
  ['ASR-039 schema.required', [{ type: 'gap', id: 'g' }]],
  ['ASR-040 schema.anyOf', [{ ...gap, copiedFrom: {} }]],
  ['ASR-041 copied-through', header({ parent: { session: 'org.example.agent:0', kind: 'fork', copiedThrough: 's' } })],
  ['ASR-057 schema.type', [info({ missing: 'usage' })]],
  // A published case holds a derived file valid whatever its producer, so that part of ASR-060 is not checked.
  ['ASR-060 schema.pattern', header({ derivedFrom: { sha256: SHA1 } })],
  ['ASR-061 annotation-in-session', [NOTE]],
  ['ASR-062 schema.required', notes({ ...NOTE, at: undefined })],
  ['ASR-063 schema.required', notes({ ...NOTE, kind: 'test' })],
  ['ASR-064 supersedes', notes(NOTE, { ...NOTE, id: 'b', supersedes: 'b' })],
  ['ASR-072 schema.type', [info({ agentSettings: { asks: true } })]],
  ['ASR-073 schema.required', [approval({ decision: undefined })]],
  ['ASR-074 schema.required', [info({ tools: [{}] })]],
  ['ASR-076 schema.not', [toolCall, { ...toolResult, input: null, inputText: '' }]],
  ['ASR-079 unresolved-approval', [toolCall, { ...toolResult, approvalId: 'a' }]],
  [
    'ASR-079 approval-call-mismatch',
    [
      toolCall,
      { ...toolResult, approvalId: 'a' },
      { ...toolCall, id: 'c2', callId: '2' },
      { ...toolResult, id: 'r2', callId: '2' },
      approval({ callId: '2' }),
    ],
  ],
];

const WARNINGS = [
  ['ASR-070 incomplete-line', ['{']],
  ['ASR-070 unknown-type', [{ type: 'org.example/note', id: 'n' }]],
  ['ASR-070 unknown-extension', header({ extensions: ['org.example/x'] })],
  ['ASR-070 call-without-result', [toolCall]],
  ['ASR-070 missing-tool-name', [{ ...toolCall, name: undefined }, toolResult]],
  ['ASR-070 unpaired-result', [toolResult]],
  ['ASR-070 unpaired-approval', [approval({ callId: '1' })]],
  ['ASR-070 unresolved-inference', [{ ...said(), inferenceId: 'i' }]],
  ['ASR-019 remote-credentials', header({ repos: [{ path: '/a', remote: 'https://token@example.com/a.git' }] })],
  ['ASR-019 remote-credentials', [info({ repos: [{ path: '/a', remote: 'ssh://me:pass@example.com/a.git' }] })]],
  ['ASR-036 usage-not-inclusive', [inference({ usage: { inputTokens: 5, cacheReadTokens: 3, cacheWriteTokens: 3 } })]],
  ['ASR-036 usage-not-inclusive', [info({ usage: { outputTokens: 0, reasoningTokens: 1 } })]],
  ['ASR-073 cancelled-answered', [approval({ decision: 'cancelled', scope: 'once' })]],
  ['ASR-073 person-not-user', [approval({ by: 'policy', person: { name: 'A' } })]],
  ['ASR-077 unsafe-count', [inference({ usage: { inputTokens: 2 ** 53 } })]],
];

/** The other requirements, by number. Of those above, too, a file shows only the form, and not whether it is true. */
const NOT_IN_A_FILE = {
  "compare the file with the agent's own record, or with how it was written": [
    3, 4, 8, 9, 14, 18, 22, 24, 28, 29, 33, 34, 42, 45, 56, 58, 67, 75,
  ],
  'bind a reader': [38, 43, 44, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 59, 65, 66, 68],
  'bind the authors of the spec': [78],
  // ESLint keeps the network and other programs out of `src/`, for ASR-071.
  'bind the validator itself, and have the tests here': [5, 16, 69, 71],
};

describe('a stream from any producer', () => {
  test.each([...ERRORS.map((row) => ['error', ...row]), ...WARNINGS.map((row) => ['warning', ...row])])(
    '%s %s (%#)',
    async (severity, expected, input) => {
      const found = await findings(Array.isArray(input) ? streamOf([HEADER, ...input]) : input());
      expect(found.map((entry) => `${entry.severity} ${entry.requirement} ${entry.code}`)).toEqual([
        `${severity} ${expected}`,
      ]);
    },
  );

  test('each of the 79 requirements has a failing case, or a reason to have none', () => {
    const checked = new Set([...ERRORS, ...WARNINGS].map(([name]) => Number(name.slice(4, 7))));
    const all = [...checked, ...Object.values(NOT_IN_A_FILE).flat()].sort((a, b) => a - b);
    expect(all).toEqual(Array.from({ length: 79 }, (_, index) => index + 1));
  });

  test('ASR-005: a malformed line is skipped, and an unfinished one is not read', async () => {
    const path = streamOf([HEADER, toolCall, '{\n', toolResult, JSON.stringify(HEADER)]);
    expect(await codes(path)).toEqual(['invalid-json', 'incomplete-line']);
  });

  test('ASR-070: a call without a name draws its warning, whatever else it lacks', async () => {
    expect(await codes(streamOf([HEADER, { type: 'tool_call', id: 'c' }]))).toEqual([
      'missing-tool-name',
      'schema.required',
    ]);
  });

  test('ASR-016: unknown fields, values and parts are no fault, nor is what merely resembles one', async () => {
    const records = [
      { ...HEADER, later: 1, repos: [{ path: '/a', remote: 'ssh://git@example.com/a.git' }] },
      { ...said({ type: 'hologram' }), role: 'narrator', author: '_robot' },
      inference({ usage: { cacheReadTokens: 3 } }),
    ];
    expect(await codes(streamOf(records))).toEqual([]);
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
    ['count-mismatch', inManifest(/"recordCount": ?/, '$&1')],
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
