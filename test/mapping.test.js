// The mapping beyond the registry entry's own sentences, in the 0.1 profile unless a test names another.
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readLane, toAsrJson } from '../dist/index.js';
import { allText, filesIn, SAMPLE, scratch, write } from './support/files.js';
import {
  append,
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
  wireOf,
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
  text,
  think,
  tokens,
  toolStep,
  turn,
  usageRecord,
} from './support/journal.js';
import { testOnPosix } from './support/systems.js';

const published = (session, options) => mapped(session, { profile: '0.1', ...options });
const only = async (type, session) => (await published(session)).all(type);
const outputs = async (lines) => (await only('inference', lines)).map(({ usage }) => usage?.outputTokens);

describe('authorship', () => {
  test.each([
    [{ kind: 'user', inTurn: true }, 'human', 'queued'],
    [{ kind: 'shell_command', phase: 'input' }, 'human', 'command'],
    [{ kind: 'shell_command', phase: 'output' }, 'tool', 'command'],
    [{ kind: 'skill_activation', trigger: 'user-slash' }, 'harness', 'command'],
    [{ kind: 'skill_activation', trigger: 'model-tool' }, 'harness', 'injected'],
    [{ kind: 'plugin_command' }, 'harness', 'command'],
    [{ kind: 'system_trigger', name: 'subagent' }, 'agent', 'prompt'],
    [{ kind: 'system_trigger', name: 'stop_hook' }, 'hook', 'injected'],
    [{ kind: 'system_trigger', name: 'goal_continuation' }, 'harness', 'injected'],
    [{ kind: 'hook_result' }, 'hook', 'injected'],
    [{ kind: 'task' }, 'harness', 'notice'],
    [{ kind: 'cron_job' }, 'harness', 'scheduled'],
    [{ kind: 'from_the_future' }, undefined, undefined],
  ])('%j is by %s, as %s', async (native, author, origin) => {
    const [found] = await only('message', [prompt('x', native)]);
    expect([found.author, found.origin]).toEqual([author, origin]);
  });

  test('a prompt with skill text is credited part by part', async () => {
    const origin = { kind: 'user', skillActivations: [{}] };
    const [found] = await only('message', [message({ role: 'user', content: [text('skill'), text('typed')], origin })]);
    expect([found.author, ...found.content.map(({ author }) => author)]).toEqual([undefined, 'harness', 'human']);
  });

  test('a prompt has a turn only where the source ties it to one', async () => {
    const tied = message({ role: 'user', id: 'm1', content: [text('x')] });
    const messages = await only('message', [
      native('turn.prompt', { promptId: 'm1', turnId: 4 }),
      tied,
      native('turn.prompt', { turnId: 5 }),
      prompt('y'),
    ]);
    expect(messages.map(({ turnId }) => turnId)).toEqual(['4', undefined]);
  });

  test('the mirror makes no message', async () => {
    const mirror = native('agent.message.appended', {
      message: { message: { role: 'assistant', content: [text('A')] }, meta: { usage: tokens(9, 9) } },
    });
    const { all } = await published([...turn(0, 'Q', 'A'), mirror]);
    expect([all('message').length, all('inference').length]).toEqual([2, 1]);
  });
});

describe('steps and usage', () => {
  test.each([
    ['ends', [end('a', tokens(1, 1))], 'complete'],
    ['ends in an error', [end('a', undefined, { finishReason: 'error' })], 'error'],
    ['is interrupted', [end('a', undefined, { finishReason: 'interrupted' })], 'interrupted'],
    ['is followed by another', [begin('b', 2)], 'interrupted'],
    ['has a failed turn', [native('turn.ended', { reason: 'failed' })], 'error'],
    ['is still open at the end of the file', [], undefined],
  ])('a step that %s', async (_, after, status) => {
    expect((await only('message', [begin('a'), part('a', 'x'), ...after]))[0].status).toBe(status);
  });

  test('the first engine repeats usage after step.end, and equal steps each count', async () => {
    const old = (uuid) => [begin(uuid), end(uuid, tokens(5, 7)), usageRecord(tokens(5, 7))];
    expect(await outputs([...old('a'), ...old('b')])).toEqual([7, 7]);
  });

  test('a step stopped during its tools has the tokens of its usage.record', async () => {
    expect(await outputs([begin('a'), request('0.1'), usageRecord(tokens(5, 7)), call('a', 'c', 'Bash', {})])).toEqual([
      7,
    ]);
  });

  test('scope session never joins a step, even inside one with equal figures', async () => {
    expect(await outputs([begin('a'), usageRecord(tokens(5, 7), 'session'), end('a', tokens(5, 7))])).toEqual([7, 7]);
  });

  test('all zeros is unknown', async () => {
    expect(await outputs(step('a', [], { usage: tokens(0, 0) }))).toEqual([undefined]);
  });

  test('later releases: no llm.request, a retry with the same number, and prediction usage', async () => {
    const { all } = await published([
      metadata({ min_protocol_version: '1.5' }),
      native('profile.bind', { modelAlias: 'my/coder' }),
      ...[begin('a'), usageRecord(tokens(5, 1)), end('a', tokens(5, 1), { finishReason: 'error' })],
      ...[begin('b'), usageRecord(tokens(5, 2)), end('b', tokens(5, 2))],
      native('turn.ended', { reason: 'completed' }),
      usageRecord(tokens(5, 3), 'prediction'),
    ]);
    expect(all('inference').map(({ model, usage }) => [model.requested, usage.outputTokens])).toEqual(
      [1, 2, 3].map((output) => ['my/coder', output]),
    );
  });

  test('in the registry profile, tokens with no request or step are a local record', async () => {
    const { all } = await mapped([usageRecord(tokens(5, 3), 'prediction')]);
    expect(all('inference')).toEqual([]);
    expect(all(`${LOCAL}/inference`)[0]._meta[`${LOCAL}/usage`]).toMatchObject({ inputTokens: 5, outputTokens: 3 });
  });

  test('an append leaves the records of finished steps alone', async () => {
    const { home, records } = await published(turn(0, 'Q', 'A'));
    append(home, turn(1, 'Q2', 'A2'));
    const finished = records.slice(0, records.findIndex(({ type }) => type === 'inference') + 1);
    expect(finished.at(-1).usage).toBeDefined();
    expect((await exported(home, { profile: '0.1' })).stream().slice(0, finished.length)).toEqual(finished);
  });
});

describe('tools', () => {
  test('a call has its kind and resolved location', async () => {
    const calls = await only('tool_call', [
      ...toolStep('a', 'Read', { path: 'src/a.js', line_offset: 3 }, ''),
      ...toolStep('b', 'mcp__x__y', { path: 'p' }, ''),
    ]);
    expect(calls.map(({ kind, locations }) => [kind, locations])).toEqual([
      ['read', [{ path: '/home/dev/shop/src/a.js', line: 3 }]],
      ['other', undefined],
    ]);
  });

  test('after a move to another environment, a relative path stays relative', async () => {
    const [found] = await only('tool_call', [
      native('environment.set_binding', { environmentId: 'box' }),
      ...toolStep('a', 'Read', { path: 'a.js' }, ''),
    ]);
    expect(found.locations).toEqual([{ path: 'a.js' }]);
  });

  test('a change is applied only on success, and Write has an unknown op', async () => {
    const args = { path: '/a', old_string: 'x', new_string: 'y' };
    const changes = await only('file_change', [
      ...toolStep('a', 'Edit', args, 'Replaced 1 occurrence'),
      ...toolStep('b', 'Edit', args, 'not found', { isError: true }),
      ...toolStep('c', 'Write', { path: '/b', content: 'z' }, 'Wrote 1 byte'),
      ...step('d', [call('d', 'unanswered', 'Edit', args)]),
    ]);
    expect(changes).toMatchObject([
      { op: 'modify', status: 'applied', edits: [{ oldText: 'x', newText: 'y' }] },
      { status: 'failed' },
      { op: 'unknown', status: 'applied', after: { text: 'z' } },
    ]);
  });

  test.each([
    ['fine', undefined, 0],
    ['no\nCommand failed with exit code: 3.', true, 3],
    ['task_id: bash-1\nstatus: running', undefined, undefined],
    ['The user rejected it.', true, undefined],
    ['Command failed with exit code: 3. is what the log said\nKilled by timeout', true, undefined],
  ])('the output %j gives exit code %3$s', async (output, isError, exitCode) => {
    const [found] = await only('tool_result', toolStep('a', 'Bash', { command: 'make' }, output, { isError }));
    expect(found.exec).toEqual({ command: 'make', cwd: '/home/dev/shop', exitCode });
  });

  test("a commit comes from git commit's own output, not from a mention", async () => {
    const output = '[main 1a2b3c4] Fix it\n 1 file changed';
    const commits = await only('vcs', [
      ...toolStep('a', 'Bash', { command: 'git add -A && git commit -m "Fix it"' }, output),
      ...toolStep('b', 'Bash', { command: 'cat log; echo "git commit"' }, output),
    ]);
    expect(commits).toMatchObject([
      { action: 'commit', callId: 'c-a', commitPrefix: '1a2b3c4', branch: 'main', subject: 'Fix it' },
    ]);
  });

  test.each([
    ['git commit -qam a && git commit --amend -m b', 'amend'],
    ['git commit --amend -m a || git commit -m b', 'commit'],
  ])('the one line that %j prints is of the action %s', async (command, action) => {
    expect(await only('vcs', toolStep('a', 'Bash', { command }, '[main 1a2b3c4] b'))).toMatchObject([{ action }]);
  });

  test('spilled output is marked truncated, and travels as a file', async () => {
    const files = { 'agents/main/tool-results/Bash-1.txt': 'all of it', 'logs/kimi-code.log': 'diagnostics' };
    const { all, bundle } = await published({
      lanes: { main: toolStep('a', 'Bash', {}, 'Tool output exceeded 50000 characters; …') },
      files,
    });
    expect(all('tool_result')[0].truncated).toBe(true);
    const stored = manifestOf(bundle)._meta[LOCAL].containers[0].files;
    expect(stored.map((file) => [file.path, blobOf(bundle, file).toString()])).toEqual([Object.entries(files)[0]]);
  });

  test('an import at protocol 1.0 has whole messages, with no time and no known outcome', async () => {
    const whole = (fields) => ({ type: 'context.append_message', message: fields });
    const { records, all } = await published([
      metadata({ protocol_version: '1.0' }),
      whole({
        role: 'assistant',
        content: [text('Editing')],
        toolCalls: [{ type: 'function', id: 'c', function: { name: 'Write', arguments: '{"path":"/a"}' } }],
      }),
      whole({ role: 'tool', toolCallId: 'c', content: [text('ok')] }),
    ]);
    expect(all('tool_call')).toMatchObject([{ callId: 'c', name: 'Write', input: { path: '/a' } }]);
    expect([all('tool_result')[0].status, all('file_change')[0].status]).toEqual(['unknown', 'unknown']);
    expect(records.filter(({ ts }) => ts)).toEqual([]);
  });

  test('rejected is denied, and only a picked label shows a person', async () => {
    const decided = (toolCallId, fields) => native('permission.record_approval_result', { toolCallId, result: fields });
    const approvals = await only('approval', [
      decided('a', { decision: 'rejected' }),
      decided('b', { decision: 'approved', scope: 'session', selectedLabel: 'Always' }),
    ]);
    expect(approvals.map(({ decision, by, scope }) => [decision, by, scope])).toEqual([
      ['denied', undefined, undefined],
      ['approved', 'user', 'session'],
    ]);
  });
});

test('settings, the system prompt and the tool table', async () => {
  const { all } = await published([
    native('profile.bind', { profileName: 'agent', thinkingEffort: 'high', systemPrompt: 'Be brief.' }),
    native('permission.set_mode', { mode: 'yolo' }),
    native('llm.tools_snapshot', {
      hash: 'h',
      tools: [{ name: 'Read', description: 'Reads', parameters: { type: 'object' } }],
    }),
  ]);
  expect(all('message')).toMatchObject([{ role: 'system', origin: 'instructions', content: [text('Be brief.')] }]);
  expect(all('session_info')).toMatchObject([
    { agentSettings: { mode: 'agent', modelSettings: { reasoningEffort: 'high' } } },
    { agentSettings: { approval: 'yolo' } },
    { tools: [{ name: 'Read', description: 'Reads', inputSchema: { type: 'object' } }] },
  ]);
});

describe('media', () => {
  const image = (url) => message({ role: 'user', content: [{ type: 'image_url', imageUrl: { url } }] });

  test('bytes that are inline or in the container become data', async () => {
    const main = ['data:image/png;base64,AAEC', 'blobref:image/png;abc', 'kimi-file://f1'].map(image);
    const files = {
      'agents/main/blobs/abc': Buffer.from([0, 1, 2]),
      'media/f1.png': Buffer.from([0, 1, 2]),
      'media/meta/f1.json': '{"mediaType":"image/png"}',
    };
    const messages = await only('message', { lanes: { main }, files });
    expect(messages.flatMap(({ content }) => content)).toEqual(
      Array(3).fill({ type: 'image', mimeType: 'image/png', data: 'AAEC' }),
    );
  });

  testOnPosix('no path outside the container is followed', async () => {
    const home = makeHome({
      one: ['blobref:image/png;../../../../../../outside', 'blobref:image/png;link'].map(image),
    });
    const link = join(dirOf(home), 'agents/main/blobs/link');
    mkdirSync(dirname(link));
    symlinkSync(write(join(home, 'outside'), 'private'), link);
    const { bundle, stream } = await exported(home);
    expect(allText(bundle)).not.toMatch(new RegExp(`private|${btoa('private')}`));
    expect(lossesOf(stream())).toContain('media');
  });
});

describe('links', () => {
  const spawn = (subagentId, parentToolCallId) => native('subagent.spawned', { subagentId, parentToolCallId });
  const delegate = (uuid, name, args, ...children) =>
    step(uuid, [call(uuid, uuid, name, args), ...children.map((child) => spawn(child, uuid)), result(uuid, '')]);

  test('a child names its starting call, and keeps it when resumed', async () => {
    const main = [...delegate('first', 'Agent', {}, 'a'), ...delegate('again', 'Agent', { resume: 'a' }, 'a')];
    const { stream, all, report } = await published({ lanes: { main, a: [] } });
    expect(stream('one', 'a')[0].parent.callId).toBe('first');
    expect(all('tool_call').map(({ subagent }) => subagent.session)).toEqual([`${KIMI}:one:a`, `${KIMI}:one:a`]);
    expect(codesOf(report)).toEqual([]);
  });

  test('a call with several children names none of them', async () => {
    const { stream, all } = await published({
      lanes: { main: delegate('swarm', 'AgentSwarm', {}, 'a', 'b'), a: [], b: [] },
    });
    expect(all('tool_call')[0].subagent).not.toHaveProperty('session');
    expect(['a', 'b'].map((agent) => stream('one', agent)[0].parent.callId)).toEqual(['swarm', 'swarm']);
  });

  test('a made-up call ID gives no link', async () => {
    const { stream, report } = await published({ lanes: { main: [spawn('a', 'generate-agents-md')], a: [] } });
    expect(stream('one', 'a')[0].parent).not.toHaveProperty('callId');
    expect(codesOf(report)).toEqual(['spawn-call-unidentified']);
  });

  test('labels.parentAgentId comes first', async () => {
    const agents = {
      main: {},
      b: { parentAgentId: 'main' },
      a: { parentAgentId: 'main', labels: { parentAgentId: 'b' } },
    };
    const { stream } = await published({
      lanes: { main: [], a: [], b: delegate('c', 'Agent', {}, 'a') },
      state: { agents },
    });
    expect(stream('one', 'a')[0].parent).toMatchObject({ session: `${KIMI}:one:b`, callId: 'c' });
  });

  test('in a fork of a fork the last marker counts, and a copied subagent stays a subagent', async () => {
    const lanes = {
      main: [prompt('1'), native('forked'), prompt('2'), native('forked'), prompt('3')],
      a: [prompt('x'), native('forked')],
    };
    const { all, stream } = await published({ lanes, state: { forkedFrom: 'source' } });
    expect(all('message').map(({ copiedFrom }) => Boolean(copiedFrom))).toEqual([true, true, false]);
    expect(stream('one', 'a').slice(0, 2)).toMatchObject([
      { parent: { kind: 'subagent' } },
      { copiedFrom: { session: `${KIMI}:source:a` } },
    ]);
  });

  test('the opening of an agent-level fork is a copy', async () => {
    const a = [
      prompt('inherited'),
      prompt('note', { kind: 'injection', variant: 'btw' }),
      native('turn.prompt'),
      prompt('own'),
    ];
    const { stream } = await published({
      lanes: { main: [], a },
      state: { agents: { a: { parentAgentId: 'main', forkedFrom: 'main' } } },
    });
    expect(stream('one', 'a').flatMap(({ content, copiedFrom }) => (content ? [copiedFrom?.session] : []))).toEqual([
      `${KIMI}:one:main`,
      undefined,
      undefined,
    ]);
  });
});

test('a journal that demands a newer protocol is kept as vendor records, with a warning', async () => {
  const lines = [metadata({ protocol_version: '1.6', min_protocol_version: '1.6' }), ...turn(0, 'Q', 'A')];
  const { all, report } = await published(lines);
  expect(all(`${KIMI}/record`).map(({ _meta }) => _meta[KIMI].native.record)).toEqual(lines);
  expect([...all('message'), ...all('inference')]).toEqual([]);
  expect(report.diagnostics).toMatchObject([{ severity: 'warning', code: 'newer-protocol', line: 1 }]);
});

test('a large state.json keeps only this lane in the tail, and travels whole as a blob', async () => {
  const agents = { main: { type: 'main' }, a: { parentAgentId: 'main', note: 'x'.repeat(70_000) } };
  const { records, bundle } = await published({ lanes: { main: [], a: [] }, state: { agents } });
  const { _meta } = records.at(-1);
  expect(_meta[KIMI].lane.state.agents).toEqual({ main: agents.main });
  expect(JSON.parse(blobOf(bundle, _meta[LOCAL].stateFile)).agents).toEqual(agents);
});

test('redacted thinking is marked encrypted', async () => {
  const [found] = await only('message', step('a', [part('a', think('', { encrypted: 'c2ln' }))]));
  expect(found.content).toEqual([{ type: 'reasoning', visibility: 'encrypted' }]);
});

describe('readLane', () => {
  test.each(['registry', '0.1'])('gives the records that export writes in %s, and writes nothing', async (profile) => {
    const before = filesIn(SAMPLE);
    const { bundle, stream } = await exported(SAMPLE, { profile });
    for (const { namespace: session, sessionId: agent } of manifestOf(bundle).sessions) {
      const records = [];
      for await (const record of readLane(SAMPLE, { session, agent })) records.push(toAsrJson(record, profile));
      expect(records).toEqual(stream(session, agent));
    }
    expect(filesIn(SAMPLE)).toEqual(before);
  });

  test('takes the agent from the path of a journal', async () => {
    const home = makeHome({ one: { lanes: { main: [], a: [] } } });
    const lane = readLane(wireOf(home, 'one', 'a'));
    expect((await lane.next()).value).toMatchObject({ type: 'session', sessionId: 'a' });
    await lane.return();
    await expect(readLane(scratch()).next()).rejects.toThrow('nothing to read');
  });
});
