// One test for each rule of ASR's registry entry for Kimi Code, under the entry's own headings.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { validatePaths } from '../dist/index.js';
import { edit, linesOf, readJsonl, write } from './support/files.js';
import {
  blobOf,
  codesOf,
  dirOf,
  exported,
  KIMI,
  LOCAL,
  lossesOf,
  makeHome,
  manifestOf,
  mapped,
  streamPath,
} from './support/home.js';
import {
  begin,
  call,
  end,
  message,
  metadata,
  native,
  part,
  prompt,
  request,
  result,
  step,
  T0,
  text,
  think,
  tokens,
  toolStep,
  turn,
  usageRecord,
} from './support/journal.js';

const VENDOR = `${KIMI}/record`;
const lineOf = (record) => record._meta?.[`${LOCAL}/line`];
const spawned = (subagentId, parentToolCallId) => native('subagent.spawned', { subagentId, parentToolCallId });

describe('Identity', () => {
  test('the agent is com.moonshot.kimi-code, and readers accept the alias kimi-code', async () => {
    const { records, bundle } = await mapped([prompt('Hi')]);
    expect(records[0].agent.name).toBe('com.moonshot.kimi-code');
    edit(streamPath(bundle), (all) => all.replace('"name":"com.moonshot.kimi-code"', '"name":"kimi-code"'));
    expect((await validatePaths([streamPath(bundle)])).summary).toMatchObject({ errors: 0, warnings: 0 });
  });

  test('the native format is kimi-code-wire-jsonl, read with its state.json', async () => {
    const { records } = await mapped({ lanes: { main: [prompt('Hi')] }, state: { title: 'Greeting' } });
    expect(records[0]).toMatchObject({
      producer: { source: 'kimi-code-wire-jsonl' },
      title: 'Greeting',
      cwd: '/home/dev/shop',
      startedAt: '2026-03-01T12:00:00.000Z',
    });
  });

  test('context.append_message records stored context', async () => {
    const { all } = await mapped([prompt('Hi')]);
    expect(all('message')).toMatchObject([{ role: 'user', content: [text('Hi')], native: { record: prompt('Hi') } }]);
  });

  test('content.part folds by stepUuid, and the message ID uses that key', async () => {
    const { all, records } = await mapped([
      ...step('a', [part('a', think('Hm.')), part('a', 'One.')]),
      ...step('b', [part('b', 'Two.')]),
    ]);
    expect(all('message')).toMatchObject([
      { id: 'msg-a', role: 'assistant', content: [{ type: 'reasoning', text: 'Hm.' }, text('One.')] },
      { id: 'msg-b', content: [text('Two.')] },
    ]);
    expect(lineOf(records[records.findIndex(({ id }) => id === 'msg-a') - 1])).toBe(5);
  });

  test('a call and a result join only within their lane', async () => {
    const lanes = { main: step('a', [call('a', 'c1', 'Read', {})]), 'agent-0': [result('c1', 'text')] };
    const { stream, all } = await mapped({ lanes });
    expect(all('tool_result')).toEqual([]);
    expect(stream('one', 'agent-0').find(({ type }) => type === 'tool_result')).not.toHaveProperty('callId');
  });

  test('a call and a result join only when the ID is unique', async () => {
    const run = (uuid, id) => step(uuid, [call(uuid, id, 'Bash', { command: 'ls' }), result(id, 'x')]);
    const { all } = await mapped([...run('a', 'twice'), ...run('b', 'once'), ...run('c', 'twice')]);
    expect(all('tool_result').map(({ callId, exec }) => [callId, exec?.command])).toEqual([
      [undefined, undefined],
      ['once', 'ls'],
      [undefined, undefined],
    ]);
  });

  test('physical-position keys are scoped to one capture', async () => {
    const ids = async (lines) => (await mapped(lines)).all('message').map(({ id }) => id);
    expect(await ids([prompt('Hi')])).toEqual(['L1']);
    expect(await ids([metadata(), prompt('Hi')])).toEqual(['L2']);
  });

  test('turn.prompt and turn.steer are acceptance, not delivery', async () => {
    const input = { input: [text('Hi')], origin: { kind: 'user' } };
    const { all } = await mapped([native('turn.prompt', input), native('turn.steer', input)]);
    expect(all('message')).toEqual([]);
    expect(all(VENDOR)).toHaveLength(2);
  });

  test('the source origin supplies author and injection, when recorded', async () => {
    const { all } = await mapped([
      prompt('typed'),
      prompt('reminder', { kind: 'injection', variant: 'plan_mode' }),
      message({ role: 'user', content: [text('imported')] }),
    ]);
    expect(all('message').map(({ author, origin }) => [author, origin])).toEqual([
      ['human', 'prompt'],
      ['harness', 'injected'],
      [undefined, undefined],
    ]);
  });

  test('result output is kept raw and for display, and model content is marked absent', async () => {
    const [found] = (await mapped(toolStep('a', 'Read', {}, 'stored'))).all('tool_result');
    expect(found).toMatchObject({ displayContent: [text('stored')], capture: { content: { state: 'absent' } } });
    expect(found.native.record.event.result.output).toBe('stored');
    expect(found).not.toHaveProperty('content');
  });

  test('a typed result without isError is a success, and no other result is', async () => {
    const { all } = await mapped([
      result('a', 'x'),
      result('b', 'x', { isError: true }),
      message({ role: 'tool', toolCallId: 'c', content: [text('x')] }),
    ]);
    expect(all('tool_result').map(({ status }) => status)).toEqual(['completed', 'failed', 'unknown']);
  });

  test('compaction uses contextSummary, with unknown extent', async () => {
    const compaction = {
      summary: 'bare',
      contextSummary: 'wrapped',
      compactedCount: 1,
      wireLines: { start: 1, end: 1 },
    };
    const { all, records } = await mapped([prompt('Early'), native('context.apply_compaction', compaction)]);
    expect(all('message')).toMatchObject([
      { content: [text('Early')] },
      { origin: 'compaction', content: [text('wrapped')] },
    ]);
    expect(lossesOf(records)).toEqual(['compaction_extent', 'request_projection']);
    expect(all('gap')).toEqual([]);
  });

  test('undo and microcompaction stay native', async () => {
    const stay = [native('context.undo', { count: 1 }), native('micro_compaction.apply', { cutoff: 1 })];
    const { all } = await mapped([prompt('Undone'), ...stay]);
    expect(all('message')).toHaveLength(1);
    expect(all(VENDOR).map((record) => record.native.record)).toEqual(stay);
  });

  test('no media URL is fetched', async () => {
    const url = 'https://example.invalid/cat.png';
    const { all, records } = await mapped([
      message({ role: 'user', content: [{ type: 'image_url', imageUrl: { url } }] }),
    ]);
    expect(all('message')[0].content).toEqual([{ type: 'resource_link', uri: url, name: 'image' }]);
    expect(lossesOf(records)).toContain('media');
  });

  test('sessionId is the agent ID, and namespace the native session ID, verbatim', async () => {
    const { bundle } = await exported(
      makeHome({ 'Ses 1%': { lanes: { main: [metadata()], 'agent-7': [metadata()] } } }),
    );
    expect(manifestOf(bundle).sessions).toMatchObject([
      { sessionId: 'agent-7', namespace: 'Ses 1%' },
      { sessionId: 'main', namespace: 'Ses 1%' },
    ]);
  });

  test('the nested encoding is used only with an installation scope', async () => {
    const { bundle } = await exported(makeHome({ one: { lanes: { main: [metadata()], 'agent-0': [metadata()] } } }), {
      installation: 'a:b',
    });
    const [child, main] = manifestOf(bundle).sessions.map(({ path }) => readJsonl(join(bundle, path))[0]);
    expect(main.namespace).toBe('["a:b","one"]');
    expect(child.parent.session).toBe(`${KIMI}:["a%3Ab","one"]:main`);
  });

  test('main is its own stream, and agent contexts are not concatenated', async () => {
    const { stream } = await mapped({ lanes: { main: [prompt('Parent')], 'agent-0': [prompt('Child')] } });
    const said = (agent) => stream('one', agent).flatMap(({ content }) => content ?? []);
    expect([said('main'), said('agent-0')]).toEqual([[text('Parent')], [text('Child')]]);
  });
});

describe('Position basis', () => {
  test('transcript positions are physical lines', async () => {
    const early = { ...prompt('second'), time: T0 - 1000 };
    const { all } = await mapped([prompt('first'), '\n', early]);
    expect(all('message').map((record) => [lineOf(record), record.content[0].text])).toEqual([
      [1, 'first'],
      [3, 'second'],
    ]);
  });

  test('current state is the snapshot tail, after all transcript records', async () => {
    const { records } = await mapped([begin('a'), part('a', 'unfinished')]);
    expect(records.at(-1).type).toBe(`${KIMI}/agent_lane`);
    expect(lineOf(records.at(-1))).toBeUndefined();
  });

  test('the commit boundary is a complete line, and uncommitted bytes are not a gap', async () => {
    const tail = JSON.stringify(prompt('whole, but no line feed'));
    const { all, report } = await mapped([prompt('Hi'), tail]);
    expect(all('message')).toHaveLength(1);
    expect(report).toMatchObject({ gaps: 0, errors: 0, uncommittedBytes: tail.length });
  });
});

describe('Destinations', () => {
  test('wire details: the complete event is native.record, with JSON text columns as strings', async () => {
    const line =
      '{"type":"context.append_message", "extra":1.0,"message":{"role":"assistant","content":[],"toolCalls":[{"id":"c","name":"Read","arguments":"{\\"path\\": \\"a\\"}"}]}}';
    const { bundle, all } = await mapped([`${line}\n`]);
    expect(linesOf(streamPath(bundle))[1]).toContain(`"native":{"record":${line}}`);
    expect(all('tool_call')[0].input).toEqual({ path: 'a' });
  });

  test('wire details: native.blob holds the entire value of a large line', async () => {
    const large = prompt('x'.repeat(2 ** 20));
    const { bundle, all } = await mapped([large]);
    expect(blobOf(bundle, all('message')[0].native).toString()).toBe(JSON.stringify(large));
  });

  test('wire details: rows that feed one projection ride on separate vendor records', async () => {
    const parts = [part('a', 'One'), part('a', 'Two')];
    const { all } = await mapped([begin('a'), ...parts]);
    expect(all(VENDOR).map((record) => record.native.record)).toEqual([begin('a'), ...parts]);
    expect(all('message')[0]).not.toHaveProperty('native');
  });

  test('wire details: a number that ASR cannot hold exactly is a string, and its line a blob', async () => {
    const line = JSON.stringify(call('a', 'c', 'Count', { n: 0 })).replace('"n":0', '"n":12345678901234567890');
    const { bundle, all } = await mapped([`${line}\n`]);
    expect(all('tool_call')[0].input).toEqual({ n: '12345678901234567890' });
    expect(blobOf(bundle, all('tool_call')[0].native).toString()).toBe(line);
  });

  test('lane evidence: agent_lane has {sessionId, agentId, state}, and no child identity is made up', async () => {
    const state = { title: 'T', agents: { main: {}, ghost: { parentAgentId: 'main' } } };
    const { records, report } = await mapped({ lanes: { main: [spawned('ghost', 'c')] }, state });
    expect(records.at(-1)._meta[`${KIMI}/lane`]).toEqual({
      sessionId: 'one',
      agentId: 'main',
      state: { id: 'one', cwd: '/home/dev/shop', createdAt: T0, updatedAt: T0, ...state },
    });
    expect([report.streams, codesOf(report)]).toEqual([1, ['journal-missing']]);
  });

  test('folded count: partCount is the number of parts folded', async () => {
    const { all } = await mapped(step('a', [part('a', think('')), part('a', 'x'), part('a', 'y')]));
    expect(all('message')[0]._meta[`${KIMI}/partCount`]).toBe(3);
  });

  test('unpaired call ID: tool_result.nativeCallId', async () => {
    expect((await mapped([result('orphan', 'x')])).all('tool_result')[0].nativeCallId).toBe('orphan');
  });

  test('unprojected events: a vendor record with the complete event', async () => {
    const event = native('future.thing', { nested: { a: [1] } });
    const { all, report } = await mapped([event, event]);
    expect(all(VENDOR).map((record) => record.native)).toEqual([{ record: event }, { record: event }]);
    expect(report.unknownTypes).toEqual({ 'future.thing': 2 });
  });
});

describe('Links', () => {
  const forkLanes = { main: [...turn(0, 'Old', 'A'), native('forked'), ...turn(1, 'New', 'B')] };

  test('parentAgentId names the parent in the same namespace, and no root is inferred', async () => {
    const agents = { main: {}, a: { parentAgentId: 'main' }, b: { parentAgentId: 'a' }, c: {} };
    const { stream } = await mapped({ lanes: { main: [], a: [], b: [], c: [] }, state: { agents } });
    expect(['main', 'a', 'b', 'c'].map((agent) => stream('one', agent)[0].parent)).toEqual([
      undefined,
      { session: `${KIMI}:one:main`, kind: 'subagent' },
      { session: `${KIMI}:one:a`, kind: 'subagent' },
      undefined,
    ]);
  });

  test('a fork link needs the recorded source container and the marker', async () => {
    const { records, all } = await mapped({ lanes: forkLanes, state: { forkedFrom: 'source' } });
    const session = `${KIMI}:source:main`;
    expect(records[0].parent).toEqual({ session, kind: 'fork' });
    expect(all('message').map(({ copiedFrom }) => copiedFrom)).toEqual([
      { session },
      { session },
      undefined,
      undefined,
    ]);
  });

  test('a lane alone cannot establish another conversation', async () => {
    const { records, report } = await mapped({ lanes: forkLanes });
    expect(records.filter(({ parent, copiedFrom }) => parent || copiedFrom)).toEqual([]);
    expect(codesOf(report)).toEqual(['fork-source-unknown']);
  });

  test('forkedFrom without a marker is kept as evidence, with no link', async () => {
    const { records } = await mapped({ lanes: { main: [prompt('Hi')] }, state: { forkedFrom: 'source' } });
    expect(records[0]).not.toHaveProperty('parent');
    expect(records.at(-1)._meta[`${KIMI}/lane`].state.forkedFrom).toBe('source');
    expect(lossesOf(records)).toContain('copies');
  });
});

describe('Usage', () => {
  const usage = { inputTokens: 100, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 10 };

  test("each llm.request is one attempt, and step.end revises only the step's final one", async () => {
    const { all } = await mapped([
      begin('a'),
      request('0.1'),
      request('0.1', { attempt: '2/3' }),
      end('a', tokens(100, 10)),
    ]);
    expect(all('inference').map((inference) => inference.usage)).toEqual([undefined, usage]);
  });

  test('turnStep is <turnId>.<step>, and matches only the open step', async () => {
    const { all } = await mapped([
      begin('a', 2, '7'),
      request('7.2', { model: 'ours' }),
      request('7.3', { model: 'other' }),
      end('a', tokens(100, 10)),
    ]);
    expect(all('inference').map(({ model, usage }) => [model.requested, usage])).toEqual([
      ['other', undefined],
      ['ours', usage],
    ]);
  });

  test('a completed step without a request supports a derived call', async () => {
    const { all } = await mapped([begin('a'), part('a', 'x'), end('a', tokens(100, 10))]);
    expect(all('inference')).toMatchObject([{ usage, turnId: '0' }]);
    expect(all('message')[0].inferenceId).toBe(all('inference')[0].id);
  });

  test('usage.record may repeat step usage, and stays vendor data', async () => {
    const [same, summary] = [tokens(100, 10), tokens(500, 50)];
    const { all } = await mapped([
      ...step('a', [], { usage: same }),
      request(undefined, { kind: 'compaction' }),
      usageRecord(summary, 'session'),
    ]);
    expect(all('inference').map((inference) => inference.usage)).toEqual([usage, undefined]);
    expect(all('inference')[1]._meta[`${LOCAL}/usage`]).toMatchObject({ inputTokens: 500, outputTokens: 50 });
    expect(all(VENDOR).filter((record) => record.native.record.type === 'usage.record')).toHaveLength(2);
  });

  test('input-other, cache-read and cache-creation are disjoint', async () => {
    const { all } = await mapped(step('a', [], { usage: tokens(1, 5, 20, 300) }));
    expect(all('inference')[0].usage).toEqual({
      inputTokens: 321,
      cacheReadTokens: 20,
      cacheWriteTokens: 300,
      outputTokens: 5,
    });
  });

  test('the configured model is not proof of the served model', async () => {
    expect((await mapped(step('a', []))).all('inference')[0].model).toEqual({ requested: 'coder-1' });
  });
});

describe('Lane and unassigned facts', () => {
  function homeWithOrphans() {
    const home = makeHome({ one: [metadata()], two: [metadata()], gone: [metadata()], empty: { lanes: {} } });
    rmSync(dirOf(home, 'gone'), { recursive: true });
    write(join(home, 'workspaces.json'), JSON.stringify({ workspaces: { wd_other_0: { root: '/other' } } }));
    return home;
  }
  const unassignedOf = (bundle) => manifestOf(bundle)._meta[`${KIMI}/unassigned`];

  test('facts without an owner go in the manifest, and imply no session', async () => {
    const { bundle, report } = await exported(homeWithOrphans());
    expect(unassignedOf(bundle)).toMatchObject([
      { source: 'session_index.jsonl', record: { sessionId: 'gone' } },
      { source: 'session_index.jsonl', record: { sessionId: 'empty' } },
      { source: 'workspaces.json', record: { wd_other_0: { root: '/other' } } },
      { source: expect.stringMatching(/empty\/state\.json$/), record: { id: 'empty' } },
    ]);
    expect(manifestOf(bundle).sessions.map(({ namespace }) => namespace)).toEqual(['one', 'two']);
    expect(report.selection.unassigned).toBe('all');
  });

  test('they may be kept with any subset of sessions, even an empty one', async () => {
    const { bundle } = await exported(homeWithOrphans(), { project: '/nowhere', unassigned: 'all' });
    expect([manifestOf(bundle).sessions.length, unassignedOf(bundle).length]).toEqual([0, 4]);
  });

  test('the report states the selection policy, and what it omitted', async () => {
    const { bundle, report } = await exported(homeWithOrphans(), { sessions: ['one'] });
    expect(report.selection).toMatchObject({ sessions: ['one'], unassigned: 'none', unassignedOmitted: 4 });
    expect([unassignedOf(bundle), codesOf(report)]).toEqual([[], ['unassigned-omitted']]);
  });

  test('unknown ownership is not a loss, and omission makes no new core category', async () => {
    for (const unassigned of ['all', 'none'])
      expect((await exported(homeWithOrphans(), { unassigned })).report.losses).toEqual({ request_projection: 2 });
  });
});

describe('Losses', () => {
  const offered = (lines) => [native('llm.tools_snapshot', { hash: 'h', tools: [] }), ...lines];
  const ran = (command, output, fields) => offered(toolStep('a', 'Bash', { command }, output, fields));
  test.each([
    ['nothing but request_projection', offered(turn(0, 'Q', 'A')), []],
    ['model', offered([begin('a'), end('a', tokens(1, 1))]), ['model']],
    ['usage', [begin('a'), request('0.1')], ['usage']],
    ['accounting_joins', [usageRecord(tokens(1, 1), 'session')], ['accounting_joins']],
    ['approvals', offered(toolStep('a', 'Read', {}, 'x')), ['approvals']],
    ['tools, with no snapshot', turn(0, 'Q', 'A'), ['tools']],
    ['tools, with another', offered([begin('a'), request('0.1', { toolsHash: 'other' })]), ['tools', 'usage']],
    ['file_changes', ran('make', 'ok'), ['approvals', 'file_changes']],
    [
      'none for a command that was refused',
      ran('git commit -q', 'Tool "Bash" was not run because no.', { isError: true }),
      ['approvals'],
    ],
    ['exit_codes', ran('make', 'task_id: bash-1\npid: 7'), ['approvals', 'exit_codes', 'file_changes']],
    ['commits', ran('git commit -qm x', ''), ['approvals', 'commits', 'file_changes']],
    [
      'all three for a command with no result',
      offered(step('a', [call('a', 'c', 'Bash', { command: 'git commit' })])),
      ['approvals', 'commits', 'exit_codes', 'file_changes'],
    ],
    [
      "all three for the person's own command",
      [
        prompt('<bash-input>\ngit add . &amp;&amp; git commit\n</bash-input>', {
          kind: 'shell_command',
          phase: 'input',
        }),
      ],
      ['commits', 'exit_codes', 'file_changes'],
    ],
    ['copies', { lanes: { main: [] }, state: { forkedFrom: 'source' } }, ['copies']],
    ['subagents', { lanes: { main: [] }, state: { agents: { lost: { parentAgentId: 'main' } } } }, ['subagents']],
    ['secrets', [prompt('DB_PASSWORD=plum-torte-77')], ['secrets']],
    ['provider_state', offered(step('a', [part('a', think('x', { encrypted: 'c2ln' }))])), ['provider_state']],
  ])('every applicable loss is declared, and no other: %s', async (_, session, losses) => {
    expect(lossesOf((await mapped(session)).records)).toEqual([...losses, 'request_projection'].sort());
  });
});

describe('Observations', () => {
  const lanes = {
    main: step('a', [call('a', 'c', 'Agent', {}), spawned('agent-0', 'c'), result('c', 'done')]),
    'agent-0': [],
  };

  test('subagent.spawned stays a vendor event', async () => {
    const { all } = await mapped({ lanes });
    expect(all(VENDOR).map((record) => record.native.record)).toContainEqual(spawned('agent-0', 'c'));
    expect(all('tool_call')[0]).not.toHaveProperty('subagent');
  });

  test('finding a child does not identify the delegating call, and draws a notice', async () => {
    const { stream, report } = await mapped({ lanes });
    expect(stream('one', 'agent-0')[0].parent).toEqual({ session: `${KIMI}:one:main`, kind: 'subagent' });
    expect(report.diagnostics).toMatchObject([{ severity: 'notice', code: 'spawn-call-unidentified' }]);
  });

  test("the exporter's bookkeeping stays in its own namespace", async () => {
    const { records } = await mapped({
      lanes: {
        ...lanes,
        main: [...lanes.main, begin('b'), part('b', 'x'), end('b', tokens(1, 1), { messageId: 'm' })],
      },
    });
    const keys = new Set(records.flatMap(({ _meta = {} }) => Object.keys(_meta)));
    expect([...keys].filter((key) => !key.startsWith(`${LOCAL}/`)).sort()).toEqual([
      `${KIMI}/lane`,
      `${KIMI}/partCount`,
    ]);
  });
});
