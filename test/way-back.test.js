// `resume` makes a new Kimi session of another agent's. That real Kimi takes it is shown by `npm run test:hand-off`.
// Claude Code 2.1.358 wrote the fixtures against the scripted model. Its requests and the texts of its reminders are taken out.
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run } from './support/command.js';
import {
  allText,
  digests,
  fixture,
  linesOf,
  readJson,
  readJsonl,
  scratch,
  sha256,
  slashed,
  write,
} from './support/files.js';
import { codesOf, exported, makeHome, streamPath } from './support/home.js';
import { png } from './support/images.js';
import { message, native, prompt, text, toolStep, turn } from './support/journal.js';
import { markerOf, PASSWORD } from './support/secrets.js';
import { AGENT, asked, folderOf, header, inference, info, said, toolCall, toolResult } from './support/streams.js';
import { asTyped, testOnPosix } from './support/systems.js';

const made = (path) => (mkdirSync(path, { recursive: true }), path);
const shop = made(scratch('shop'));
const [COMPACTED, TERMINAL] = ['compacted', 'terminal'].map((name) => fixture(`claude-code/${name}.jsonl`));

/** A person with a Kimi home of their own, and the project at `shop`. */
function person(home = scratch('home')) {
  const env = { KIMI_CODE_HOME: home, CLAUDE_CONFIG_DIR: scratch(), CODEX_HOME: scratch(), XDG_CACHE_HOME: scratch() };
  const call = (...args) => run(args, { env });
  const resume = (...args) => call('resume', '--map', `/home/dev/shop=${shop}`, ...args);
  function bringBack(from, ...args) {
    const answer = resume('--from', from, '--json', ...args);
    const { file, command } = answer.json;
    const messages = readJsonl(file).flatMap(({ message }) => message ?? []);
    const [note, ...lines] = messages.map(lineOf);
    const state = readJson(join(file, '../../../state.json'));
    return { ...answer.json, status: answer.status, newId: command.at(-1), state, messages, note, lines };
  }
  const roundTrip = (id) => bringBack(resume(id, '--in', 'claude-code', '--json').json.file);
  const listed = (id) => call('list', '--json').json.sessions.find((each) => each.id === id);
  return { home, env, call, resume, bringBack, roundTrip, listed };
}

/** A message of Kimi's journal, led by whose it is. */
function lineOf({ role, origin, content, toolCalls, isError }) {
  const who = origin?.inTurn ? 'steer' : (origin?.kind ?? (isError ? 'error' : role));
  const words = [...content.map((part) => part.text ?? 'image'), ...toolCalls.map(({ name }) => `${name}()`)];
  return `${who}: ${words.join('|')}`;
}

const claudeFile = (lines) =>
  write(
    scratch('claude.jsonl'),
    lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join(''),
  );
const line = (uuid, parentUuid, type, content, fields) => ({
  ...{ uuid, parentUuid, type, sessionId: 'c1', cwd: shop, timestamp: '2026-03-01T12:00:00Z' },
  message: { id: `msg-${uuid}`, role: type, content },
  ...fields,
});
const chain = (...texts) =>
  texts.map((each, n) => line(`u${n}`, n ? `u${n - 1}` : null, n % 2 ? 'assistant' : 'user', each));

describe('a session file of Claude Code', () => {
  test('gives all its turns in order, with the results that lie beside the chain', () => {
    const lines = linesOf(COMPACTED);
    const before = claudeFile(
      lines.slice(
        0,
        lines.findIndex((each) => each.includes('compact_boundary')),
      ),
    );
    const back = person().bringBack(before);
    expect(back.note).toMatch(/^injection: \[This conversation was last in Claude Code, as session [\da-f-]{36},/);
    expect(back.lines).toEqual([
      expect.stringMatching(/^injection: \[This conversation began in Kimi Code/),
      'user: What is this?',
      'assistant: Read()',
      expect.stringMatching(/^tool: 1\t# Shop/),
      'assistant: It is a shop.',
      'user: How is tax computed?',
      'assistant: Looking.|Bash()|Read()|Bash()',
      expect.stringMatching(/^tool: export const RATE = 0\.19/),
      'tool: image',
      'error: Exit code 3',
      'assistant: Tax is 19 percent.',
    ]);
    expect(back).toMatchObject({ status: 0, diagnostics: [], left: { thinking: 1 } });
    expect(readFileSync(back.file, 'utf8')).not.toMatch(/SIGNED|Hm, the tax/);
  });

  test('after a compaction gives the summary, what was kept, and what followed', () => {
    const { lines, left, state } = person().bringBack(COMPACTED);
    expect(lines).toEqual([
      expect.stringMatching(/^compaction_summary: [^]*The shop adds tax in src\/tax\.js\./),
      'assistant: Tax is 19 percent.',
      'user: How long is the cart?',
      'assistant: Bash()|Bash()',
      'tool: 3 src/cart.js',
      'tool: { "name": "shop", "type": "module" }',
      'assistant: It has three lines.',
    ]);
    expect(lines[0]).not.toMatch(/\.claude|system-reminder/);
    expect(left.compacted).toBeGreaterThan(8);
    expect(state.title).toBe('What is this? (from Claude Code)');
  });

  test("tells the person's words from the program's, and leaves out what was rewound", () => {
    const { lines } = person().bringBack(TERMINAL);
    expect(lines.slice(3).filter((each) => !each.startsWith('assistant'))).toEqual([
      'user: Sleep, see @a.png now',
      'injection: [The file /home/dev/shop/a.png was attached.]|image',
      'tool: (Bash completed with no output)',
      'steer: And be quick.',
      'injection: <bash-input>echo hi</bash-input>',
      expect.stringMatching(/^injection: <bash-stdout>hi/),
      'user: /greet Ann',
      'injection: Greet Ann warmly.',
      'user: Wait.',
      expect.stringMatching(/^error: /),
      'injection: [Request interrupted by user for tool use]',
      'user: Fail.',
      'user: Right.',
    ]);
  });

  const boundary = (compactMetadata) =>
    line('b', null, 'system', [], { subtype: 'compact_boundary', logicalParentUuid: 'u3', compactMetadata });
  const summary = line('s', 'b', 'user', 'So far.', { isCompactSummary: true });
  test.each([
    ['nothing', {}, ['So far.', 'C?']],
    [
      'a stretch after the summary',
      { preservedSegment: { anchorUuid: 's', headUuid: 'u2', tailUuid: 'u3' } },
      ['So far.', 'B?', 'B.', 'C?'],
    ],
    [
      'the start before it',
      { preservedMessages: { anchorUuid: 'b', uuids: ['u0', 'u1'] } },
      ['A?', 'A.', 'So far.', 'C?'],
    ],
  ])('after a compaction that kept %s', (_, kept, expected) => {
    const file = claudeFile([...chain('A?', 'A.', 'B?', 'B.'), boundary(kept), summary, line('n', 's', 'user', 'C?')]);
    const { lines, left } = person().bringBack(file);
    expect(lines.map((each) => each.split(': ')[1])).toEqual(expected);
    expect(left.compacted).toBe(6 - expected.length);
  });

  test('leaves out errors, subagents and reminders, and closes a call that has no result', () => {
    const use = (id) => ({ type: 'tool_use', id, name: 'Bash', input: {} });
    const output = 'a <system-reminder>b</system-reminder> c';
    const { lines, left } = person().bringBack(
      claudeFile([
        line('a', null, 'user', '<system-reminder>Mind.</system-reminder>\nGo.'),
        line('b', 'a', 'assistant', 'API Error: 500', { isApiErrorMessage: true }),
        line('c', 'b', 'assistant', [use('x'), use('y')]),
        line('d', 'c', 'user', [
          { type: 'tool_result', tool_use_id: 'x', content: `${output}\n<system-reminder>Mind.</system-reminder>` },
        ]),
        line('e', null, 'user', 'A task.', { isSidechain: true }),
      ]),
    );
    expect(lines).toEqual([
      'user: Go.',
      'assistant: Bash()|Bash()',
      `tool: ${output}`,
      expect.stringMatching(/^tool: \[No result/),
    ]);
    expect(left).toEqual({ failedAttempts: 1, missingResults: 1 });
  });

  test.each([
    ['damaged', ['{"torn'], 1, { code: 'gap', line: 2 }],
    ['missing', [], 0, { code: 'damage', line: 2 }],
  ])('with a line that is %s gives the rest, and says so', (_, stand, status, warning) => {
    const [first, , ...rest] = chain('A?', 'A.', 'B?', 'B.');
    const file = claudeFile([first, ...stand, ...rest]);
    const back = person().bringBack(file);
    expect(back).toMatchObject({ status, diagnostics: [{ ...warning, file }], left: { damagedLines: 1 } });
    expect([back.lines, back.note]).toEqual([
      ['user: A?', 'user: B?', 'assistant: B.'],
      expect.stringContaining('damaged'),
    ]);
  });

  test('whose lines name each other in a circle, or have fields of the wrong type, is read', () => {
    const odd = [
      line('x', 'u1', 'user', [7, null, { type: 'tool_result', content: 7 }], { timestamp: {} }),
      line('y', 'x', 'attachment', 7, { attachment: 7 }),
    ];
    const [first, second] = chain('A?', 'A.');
    expect(
      person()
        .bringBack(claudeFile([{ ...first, parentUuid: 'y' }, second, ...odd]))
        .lines.slice(0, 2),
    ).toEqual(['user: A?', 'assistant: A.']);
  });

  test('goes on in a third agent too', () => {
    const { file } = person().resume('--from', COMPACTED, '--in', 'codex', '--json').json;
    expect(readFileSync(file, 'utf8')).toMatch(/adds tax in[^]*It has three lines/);
  });

  test.each([['list'], ['usage'], ['show', 'last'], ['search', 'tax']])('is not read by %s', (...args) => {
    expect(person().call(...args, '--from', COMPACTED)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('only `kimi-asr resume --from` reads'),
    });
  });
});

describe('an ASR stream', () => {
  const streamOf = (records, fields) => folderOf({ s: [header('w1', { cwd: shop, ...fields }), ...records] });
  const work = [
    asked('a', 'Fix it.'),
    toolCall('c', { name: 'run' }),
    toolResult('c', { content: [{ type: 'text', text: 'ok' }] }),
    said('b', 'Fixed.'),
    inference('i', 900, 90),
  ];

  test('becomes a session that says where it came from', () => {
    const { home, resume, bringBack } = person();
    const back = bringBack(streamOf(work));
    expect(back.lines).toEqual(['user: Fix it.', 'assistant: run()', 'tool: ok', 'assistant: Fixed.']);
    expect(back.note).toContain(`began in ${AGENT}, as session w1`);
    expect(back.state).toMatchObject({
      id: back.newId,
      cwd: shop,
      title: `Fix it. (from ${AGENT})`,
      custom: { carried_over: { agent: AGENT, sessionId: 'w1' } },
    });
    const dir = join(home, 'sessions', `wd_shop_${sha256(slashed(shop)).slice(0, 12)}`, back.newId);
    expect(readJsonl(join(home, 'session_index.jsonl'))).toEqual([
      { sessionId: back.newId, sessionDir: dir, workDir: shop },
    ]);
    expect(resume(back.newId)).toMatchObject({
      stdout: `cd ${asTyped(shop)} && kimi --session ${back.newId}\n`,
      stderr: '',
    });
  });

  test("gives the person only the parts that are theirs, and leaves the agent's reminders behind", () => {
    const part = (words, author, origin) => ({ ...text(words), author, origin });
    const { lines, left } = person().bringBack(
      streamOf([
        asked('a', '', { origin: 'prompt', content: [part('Rules.', 'harness', 'instructions'), text('A?')] }),
        said('b', '', { content: [text('A.'), part('Mind.', 'harness', 'injected')] }),
        asked('c', '', {
          ...{ author: 'harness', origin: 'injected' },
          content: [text('Mind.'), part('B?', 'human', 'prompt'), part('Built.', 'tool', 'notice')],
        }),
      ]),
    );
    expect(lines).toEqual(['user: A?', 'assistant: A.', 'user: B?', 'injection: Built.']);
    expect(left).toEqual({ reminders: 3 });
  });

  test.each([
    ['its header', work, { missing: ['excerpt'] }],
    ['a later record', [...work, info('n', { missing: ['excerpt'] })], {}],
  ])('that %s calls an excerpt says so, and does not pass for the whole session', (_, records, fields) => {
    const { bringBack, listed } = person();
    const id = { sessionId: `part-${records.length}` };
    const back = bringBack(streamOf(records, { ...fields, ...id }));
    expect(back.diagnostics).toMatchObject([{ code: 'damage', message: expect.stringContaining('excerpt') }]);
    expect([back.note, listed(back.newId).damaged]).toEqual([expect.stringContaining('excerpt'), true]);
    expect(bringBack(streamOf(work, id)).diagnostics).toEqual([]);
  });

  test.each([['kimi'], ['codex']])('that `show` wrote is refused for %s, with what to use instead', (agent) => {
    const shown = person(makeHome({ one: turn(0, 'A?', 'A.') })).call('show', 'one', '--format', 'jsonl').stdout;
    const { home, env, resume } = person();
    expect(resume('--from', write(scratch('shown.jsonl'), shown), '--in', agent)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/show --format jsonl.*kimi-asr export/),
    });
    expect([home, env.CODEX_HOME].filter(existsSync)).toEqual([]);
  });

  test('with an image that is too tall gives that reason', () => {
    const image = { type: 'image', mimeType: 'image/png', data: png(1, 9000).toString('base64') };
    expect(person().bringBack(streamOf([asked('a', '', { content: [image] })])).lines).toEqual([
      expect.stringMatching(/^user: \[An image was here, whose size or format/),
    ]);
  });

  test('that is too long is cut to fit', () => {
    const turns = Array.from({ length: 30 }, (_, n) => [asked(`a${n}`, `Q${n}`), said(`b${n}`, 'x'.repeat(900))]);
    const back = person().bringBack(streamOf(turns.flat()), '--max-tokens', '2000');
    expect([back.note, back.lines.at(-2), codesOf(back)]).toEqual([
      expect.stringContaining('## Goal'),
      'user: Q29',
      ['shortened'],
    ]);
  });

  test('that names no folder goes on in the current one', () => {
    const { json } = run(['resume', '--from', streamOf(work, { cwd: undefined }), '--json'], {
      env: person().env,
      cwd: shop,
    });
    expect(json).toMatchObject({ cwd: shop, diagnostics: [] });
  });

  testOnPosix('whose folder is a link is filed under the real one, as Kimi looks for it', () => {
    const link = scratch('link');
    symlinkSync(shop, link);
    expect(person().bringBack(streamOf(work, { cwd: link })).state.cwd).toBe(shop);
  });

  test('whose folder a rule hides is filed under the real one, or refused with the remedy', () => {
    const [cwd, { home, env }] = [made(scratch('ACME')), person()];
    const args = ['resume', '--from', streamOf(work, { cwd }), '--redact', 'ACME'];
    expect(run(args, { env })).toMatchObject({ status: 2, stderr: expect.stringContaining('run this in its folder') });
    expect(existsSync(home)).toBe(false);
    const { stdout, stderr } = run(args, { env, cwd });
    expect(stdout + stderr).not.toContain('ACME');
    expect(readJsonl(join(home, 'session_index.jsonl'))).toMatchObject([{ workDir: cwd }]);
  });

  test('whose folder is gone is moved by the command that the warning names', () => {
    const { call, bringBack } = person();
    const [{ message }] = bringBack(streamOf(work, { cwd: '/no/such' })).diagnostics;
    const [, id, map] = /kimi-asr resume (\S+) --map (\S+)<its folder>/.exec(message);
    expect(call('resume', id, '--map', map + shop, '--json').json).toMatchObject({ cwd: shop, movedFrom: '/no/such' });
    expect(call('doctor').status).toBe(0);
  });

  test('with no conversation writes nothing', () => {
    const { home, resume } = person();
    expect([resume('--from', streamOf([])).status, existsSync(home)]).toEqual([2, false]);
  });

  test("that is Kimi's own is not taken for the session, and none of its edits is claimed twice", async () => {
    const edit = toolStep('a', 'Write', { path: 'a.js', content: 'export const answer = 42;\n' }, 'Wrote 26 bytes');
    const { home, bundle } = await exported(makeHome({ one: [prompt('Write.'), ...edit] }));
    const { call, bringBack } = person(home);
    const before = digests(join(home, 'sessions'));
    const { newId } = bringBack(write(scratch('main.jsonl'), readFileSync(streamPath(bundle))));
    expect(digests(join(home, 'sessions'))).toMatchObject(before);
    expect(call('show', 'one', '--format', 'patch').stdout).toContain('a.js');
    expect(call('show', newId, '--format', 'patch').stdout).not.toContain('a.js');
  });
});

describe('the new session', () => {
  test('claims no tokens, and passes doctor, export, validate and verify', () => {
    const { call, bringBack } = person();
    const { newId } = bringBack(TERMINAL);
    expect(call('list', '--json').json).toMatchObject({
      sessions: [{ id: newId, project: shop, status: 'completed', damaged: false }],
      diagnostics: [],
    });
    expect(call('usage', '--json').json.totals).toMatchObject({
      requests: 0,
      inputTokens: 0,
      outputTokens: 0,
      incomplete: false,
    });
    expect(call('show', newId).stdout).toMatch(/What is this\?[^]*sleep 5[^]*And be quick[^]*Slept\./);
    expect(call('search', 'quick', '--in', 'prompt', '--json').json.hits).toHaveLength(1);
    const bundle = scratch('bundle');
    for (const args of [['doctor'], ['export', '-o', bundle], ['validate', bundle], ['verify', bundle]])
      expect({ args, ...call(...args) }).toMatchObject({
        status: 0,
        stderr: expect.not.stringMatching(/warning|error/),
      });
  });

  test('can be handed over again with all that it was given, whatever a rule hides', () => {
    const [first, second] = [person(), person()];
    const back = first.bringBack(TERMINAL);
    const { file } = first.resume('--in', 'claude-code', '--json', '--redact', 'd_over').json;
    const again = second.bringBack(file);
    expect(again.lines.slice(2)).toEqual(back.lines);
    expect(again.state.title).toBe(back.state.title);
  });

  test("has Kimi's summary as a summary after a round trip, and calls no turn before it unfinished", () => {
    const compaction = native('context.apply_compaction', {
      summary: 'So far.',
      contextSummary: 'Compacted. So far.',
      keptUserMessageCount: 2,
    });
    const one = [...turn(0, 'A?', 'A.'), ...turn(1, 'B?', 'B.'), compaction, ...turn(2, 'C?', 'C.')];
    const { call, roundTrip, listed } = person(makeHome({ one }));
    const { lines, newId } = roundTrip('one');
    expect(lines.slice(1)).toEqual([
      ...['user: A?', 'user: B?', 'compaction_summary: Compacted. So far.'],
      ...['user: C?', 'assistant: C.'],
    ]);
    expect(listed(newId)).toMatchObject({ prompts: 3, status: 'completed' });
    for (const format of ['text', 'brief'])
      expect(call('show', newId, '--format', format).stdout).not.toContain('unfinished');
  });

  test('has a turn that went on after a summary as completed', () => {
    const { bringBack, listed } = person();
    const file = claudeFile([
      ...chain('A?'),
      line('s', 'u0', 'user', 'So far.', { isCompactSummary: true }),
      line('r', 's', 'assistant', 'A.'),
    ]);
    expect(listed(bringBack(file).newId).status).toBe('completed');
  });

  test("gives the person nothing of a hook's after a round trip", () => {
    const hook = { ...text('From a hook.'), meta: { source: 'user prompt submit hook' } };
    const one = [message({ role: 'user', content: [hook, text('A?')], origin: { kind: 'user' } })];
    expect(person(makeHome({ one })).roundTrip('one').lines.slice(1)).toEqual(['injection: From a hook.', 'user: A?']);
  });

  test('keeps it known that its source was damaged, and what became of a call unknown, wherever it goes on', () => {
    const use = { type: 'tool_use', id: 'x', name: 'Bash', input: {} };
    const [ask, reply, , last] = chain('A?', [use], 'lost', 'A.');
    const { call, bringBack, roundTrip, listed } = person();
    const back = bringBack(claudeFile([ask, reply, last]));
    const again = roundTrip(back.newId);
    expect(codesOf(again)).toContain('damage');
    for (const { newId } of [back, again]) {
      expect(listed(newId)).toMatchObject({ damaged: true, status: 'completed' });
      const { records } = call('show', newId, '--json').json;
      expect(records.find(({ type }) => type === 'tool_result').status).toBe('unknown');
      expect(call('show', newId).stdout).toMatch(/Gap: .*session that this one was made from/);
      expect(call('show', newId, '--format', 'brief').stdout).toMatch(/damaged/i);
    }
    expect(call('doctor').status).toBe(0);
  });

  test('overwrites nothing, and a second run says that there is one already', () => {
    const { home, bringBack } = person();
    const source = readFileSync(COMPACTED);
    const first = bringBack(COMPACTED);
    const before = digests(join(home, 'sessions'));
    const second = bringBack(COMPACTED);
    expect(second.newId).not.toBe(first.newId);
    expect(second.diagnostics).toMatchObject([
      { code: 'handed-over', message: expect.stringMatching(`made another session.*resume ${first.newId}`) },
    ]);
    expect(digests(join(home, 'sessions'))).toMatchObject(before);
    expect(readFileSync(COMPACTED)).toEqual(source);
  });

  test('cannot be written where the home is a file, which is named', () => {
    const { home, resume } = person(write(scratch('home'), ''));
    expect(resume('--from', COMPACTED)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(`cannot write to ${home}`),
    });
  });

  const telling = `DB_PASSWORD=${PASSWORD}`;
  const beside = (name) => (file) =>
    write(join(dirname(file), basename(file, '.jsonl'), name), `${JSON.stringify({ text: telling })}\n`);
  const appended = (value) => (file) => appendFileSync(file, `${JSON.stringify(value)}\n`);
  test.each([
    ['a line that does not travel', appended({ type: 'queue-operation', content: telling })],
    ['a branch that was rewound', appended(line('x', null, 'user', telling, { isSidechain: true }))],
    ['a subagent', beside('subagents/agent-1.jsonl')],
    ['a long output', beside('tool-results/a.txt')],
    [
      "a session of the person's home",
      (_, { home, call }) => (
        makeHome({ one: turn(0, telling, 'Ok.') }, home),
        call('list'),
        rmSync(home, { recursive: true })
      ),
    ],
  ])('has no secret that %s gave away', (_, giveAway) => {
    const input = { command: `login ${PASSWORD}` };
    const file = claudeFile([
      ...chain(`Use ${PASSWORD} at ACME-7.`, [{ type: 'tool_use', id: 'x', name: 'Bash', input }]),
      { type: 'custom-title', customTitle: PASSWORD },
    ]);
    const me = person();
    giveAway(file, me);
    const { stdout, stderr } = me.resume('--from', file, '--redact', 'ACME-\\d', '--json');
    const everything = [
      stdout,
      stderr,
      ...[me.home, me.env.XDG_CACHE_HOME, process.env.XDG_STATE_HOME].filter(existsSync).map(allText),
    ].join();
    expect(everything).not.toMatch(new RegExp(`${PASSWORD}|ACME-7`));
    expect(allText(me.home)).toContain(`login ${markerOf(PASSWORD)}`);
  });
});

describe('a session that was handed over', () => {
  function handedOver(...flags) {
    const me = person(makeHome({ one: turn(0, 'A?', 'A.'), two: turn(0, 'B?', 'B.') }));
    const warningOf = (id) => me.resume(id).stderr.match(/^warning: .*handed over.*/m)?.[0];
    return { ...me, warningOf, file: me.resume('one', '--json', ...flags).json.file };
  }

  test('says so, with the command that brings the work back, and then with the session that has it', () => {
    const { file, call, warningOf } = handedOver('--in', 'claude-code', '-o', scratch('s.jsonl'));
    expect(warningOf('two')).toBeUndefined();
    expect(warningOf('one')).toMatch(/handed over to Claude Code on \d{4}-/);
    const wayBack = `kimi-asr resume --from ${asTyped(file)}`;
    expect(warningOf('one').slice(-wayBack.length)).toBe(wayBack);

    const newId = call('resume', '--from', file, '--json').json.command.at(-1);
    expect(warningOf('one')).toContain(`kimi-asr resume ${newId}`);
    // The work goes on in Claude Code once more.
    utimesSync(file, new Date(), new Date(Date.now() + 60_000));
    expect(warningOf('one')).toContain(wayBack);
    rmSync(file);
    expect(warningOf('one')).toBeUndefined();
  });

  test('says so at another hand-off only if the work has gone on there', () => {
    const { file, resume } = handedOver('--in', 'claude-code');
    expect(resume('one', '--in', 'opencode', '-o', scratch()).stderr).not.toContain('handed over');
    utimesSync(file, new Date(), new Date(Date.now() + 60_000));
    expect(resume('one', '--in', 'codex').stderr).toContain('handed over to Claude Code');
  });

  test('to an agent whose files are not read says what else it takes', () => {
    expect(handedOver('--in', 'codex').warningOf('one')).toMatch(/to Codex.*convert its session to ASR/);
  });
});
