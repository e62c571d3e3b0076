#!/usr/bin/env node
// Writes a large synthetic Kimi home in the record shapes of Kimi Code 2.1.0, for benchmarks.
// Usage: make-home.mjs <out> [sessions=150] [turns=8] [seed=1] [small=0]
// With small=1 a turn has two or three steps, and the tool table two tools.
// Prints the byte count and the token totals that a correct reader must report.
import { createHash } from 'node:crypto';
import { appendFileSync, closeSync, mkdirSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';

const [out, sessions = 150, turns = 8, seed = 1, small = 0] = process.argv.slice(2).map((a, i) => (i ? Number(a) : a));
if (!out) throw new Error('usage: make-home.mjs <out> [sessions] [turns] [seed] [small]');

let state = seed;
const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
const int = (n) => Math.floor(random() * n);
const pick = (items) => items[int(items.length)];
const hex = (n) => Array.from({ length: n }, () => int(16).toString(16)).join('');
const uuid = () => `${hex(8)}-${hex(4)}-4${hex(3)}-a${hex(3)}-${hex(12)}`;
/** A long-tailed length around `median`, below Kimi's 50,000-character spill limit. */
const length = (median) => Math.min(48_000, Math.ceil(median * Math.exp((random() + random() + random() - 1.5) * 2.6)));

const WORDS =
  'cart total price item order user token request cache index parse render config test error value result key'.split(
    ' ',
  );
const word = () => pick(WORDS);
const pool = (line) => Array.from({ length: 40_000 }, line).join('');
const CODE = pool(
  () =>
    `${int(900)}\t  const ${word()}${int(99)} = ${word()}.${word()}("${word()}/${word()}", ${int(9999)});${int(400) ? '' : ' // 计算总价'}\n`,
);
const PROSE = pool(
  () => `The ${word()} reads each ${word()} before the \`${word()}\` step.${int(200) ? ' ' : ' 请检查这个结果。\n'}`,
);
const slice = (text, n) => text.substr(int(text.length - n), n);
const code = (median) => slice(CODE, length(median));
const prose = (median) => slice(PROSE, length(median));

const SYSTEM_PROMPT = slice(PROSE, 12_000);
const TOOLS = Array.from({ length: small ? 2 : 24 }, (_, i) => ({
  name: `Tool${i}`,
  description: slice(PROSE, 2_400),
  parameters: { type: 'object' },
}));
const totals = { inputOther: 0, inputCacheRead: 0, inputCacheCreation: 0, output: 0 };
let bytes = 0;
let lines = 0;
let time = Date.UTC(2026, 8, 1);

function toolUse(cwd) {
  const path = `src/${word()}/${word()}.ts`;
  const io = (operation) => ({ kind: 'file_io', operation, path: `${cwd}/${path}` });
  const roll = int(10);
  if (roll < 4) return { name: 'Read', args: { path }, display: io('read'), output: code(2_500) };
  if (roll < 5) return { name: 'Grep', args: { pattern: word() }, display: io('grep'), output: code(900) };
  if (roll < 7) {
    const [before, after] = [code(250), code(350)];
    return {
      name: 'Edit',
      args: { path, old_string: before, new_string: after },
      display: { ...io('edit'), before, after },
      output: `Replaced 1 occurrence in ${path}`,
    };
  }
  const command = `npm test -- ${word()}`;
  return {
    name: 'Bash',
    args: { command },
    display: { kind: 'command', command, cwd, language: 'bash' },
    output: code(700),
  };
}

function writeLane(sessionDir, agentId, cwd, turnCount) {
  mkdirSync(join(sessionDir, 'agents', agentId), { recursive: true });
  const fd = openSync(join(sessionDir, 'agents', agentId, 'wire.jsonl'), 'w');
  let pending = [JSON.stringify({ type: 'metadata', protocol_version: '1.5', created_at: time })];
  const record = (type, fields) => pending.push(JSON.stringify({ type, agentId, ...fields, time: (time += int(900)) }));
  const loop = (event) => record('context.append_loop_event', { event });
  const mirror = (message, meta) =>
    pending.push(JSON.stringify({ message: { message, meta }, type: 'agent.message.appended', time, kind: 'event' }));

  record('profile.bind', {
    modelAlias: 'bench/coder',
    profileName: 'agent',
    thinkingEffort: 'on',
    systemPrompt: SYSTEM_PROMPT,
  });
  record('llm.tools_snapshot', { hash: 'f'.repeat(64), tools: TOOLS });
  for (let turn = 0; turn < turnCount; turn++) {
    const [turnId, id, content] = [String(turn), `msg_${hex(26)}`, [{ type: 'text', text: prose(150) }]];
    const origin = agentId === 'main' ? { kind: 'user' } : { kind: 'system_trigger', name: 'subagent' };
    const replies = [];
    record('turn.prompt', { input: content, origin, promptId: id, turnId: turn });
    record('context.append_message', { message: { role: 'user', content, id, toolCalls: [], origin } });
    mirror({ role: 'user', content }, { source: 'input', promptId: id, origin });
    for (let step = 1, last = 2 + int(small ? 2 : 24); step <= last; step++) {
      const stepUuid = uuid();
      const at = { turnId, step, stepUuid };
      const usage = {
        inputOther: 200 + int(4_000),
        output: 20 + int(900),
        inputCacheRead: 9_000 + int(90_000),
        inputCacheCreation: 0,
      };
      const parts = [
        { type: 'think', think: prose(350) },
        { type: 'text', text: prose(step === last ? 700 : 80) },
      ];
      const calls =
        step === last
          ? []
          : Array.from({ length: 1 + (int(4) === 0) }, () => ({
              id: `tool_${hex(24)}`,
              uuid: uuid(),
              ...toolUse(cwd),
            }));
      for (const key in totals) totals[key] += usage[key];
      loop({ type: 'step.begin', uuid: stepUuid, turnId, step });
      record('llm.request', {
        kind: 'loop',
        provider: 'openai',
        model: 'bench-coder-1',
        modelAlias: 'bench/coder',
        thinkingEffort: 'on',
        maxTokens: 262144,
        toolSelect: false,
        systemPromptHash: 'e'.repeat(64),
        toolsHash: 'f'.repeat(64),
        messageCount: step * 2,
        turnStep: `${turn}.${step}`,
      });
      record('usage.record', { model: 'bench/coder', usage, usageScope: 'turn' });
      record('token_counting.measured', { length: step * 2, tokens: usage.inputCacheRead });
      for (const part of parts) loop({ type: 'content.part', uuid: uuid(), ...at, part });
      for (const c of calls)
        loop({
          type: 'tool.call',
          uuid: c.uuid,
          ...at,
          toolCallId: c.id,
          name: c.name,
          args: c.args,
          display: c.display,
        });
      for (const c of calls)
        loop({
          type: 'tool.result',
          parentUuid: c.uuid,
          toolCallId: c.id,
          result: { output: c.output, durationMs: int(900) },
        });
      loop({
        type: 'step.end',
        uuid: stepUuid,
        turnId,
        step,
        finishReason: calls.length ? 'tool_use' : 'end_turn',
        usage,
        llmFirstTokenLatencyMs: int(900),
        llmStreamDurationMs: int(9_000),
        messageId: `chatcmpl-${hex(24)}`,
        rawFinishReason: calls.length ? 'tool_calls' : 'stop',
      });
      replies.push([
        {
          role: 'assistant',
          content: parts,
          toolCalls: calls.map((c) => ({
            type: 'function',
            id: c.id,
            name: c.name,
            arguments: JSON.stringify(c.args),
          })),
        },
        { source: 'llm', usage },
      ]);
      for (const c of calls)
        replies.push([
          { role: 'tool', content: [{ type: 'text', text: c.output }], toolCallId: c.id },
          { source: 'tool' },
        ]);
    }
    for (const reply of replies) mirror(...reply);
    record('turn.ended', { turnId: turn, reason: 'completed' });
    lines += pending.length;
    bytes += writeSync(fd, `${pending.join('\n')}\n`);
    pending = [];
  }
  closeSync(fd);
}

for (let n = 0; n < sessions; n++) {
  const project = word();
  const [id, cwd, createdAt] = [`session_${uuid()}`, `/home/dev/${project}`, (time += int(36e6))];
  const key = `wd_${project}_${createHash('sha256').update(cwd).digest('hex').slice(0, 12)}`;
  const dir = join(out, 'sessions', key, id);
  const agents = { main: { type: 'main' } };
  writeLane(dir, 'main', cwd, turns);
  if (n % 2) {
    agents['agent-0'] = {
      type: 'sub',
      parentAgentId: 'main',
      labels: { parentAgentId: 'main', profileName: 'explore' },
    };
    writeLane(dir, 'agent-0', cwd, 1);
  }
  writeFileSync(
    join(dir, 'state.json'),
    JSON.stringify({ id, version: 2, cwd, agents, custom: {}, title: slice(PROSE, 50), createdAt, updatedAt: time }),
  );
  appendFileSync(
    join(out, 'session_index.jsonl'),
    `${JSON.stringify({ sessionId: id, sessionDir: `/home/dev/.kimi-code/sessions/${key}/${id}`, workDir: cwd })}\n`,
  );
}
console.log(JSON.stringify({ sessions, lines, bytes, totals }));
