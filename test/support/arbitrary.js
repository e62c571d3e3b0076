// Generators of native records and of journals, sound and damaged.
import fc from 'fast-check';
import {
  begin,
  call,
  end,
  journal,
  message,
  metadata,
  mirror,
  native,
  part,
  prompt,
  request,
  result,
  think,
  tokens,
  usageRecord,
} from './journal.js';

const id = fc.constantFrom('a', 'b', 'c');
const words = fc.oneof(
  fc.string({ unit: 'grapheme', maxLength: 12 }),
  fc.constantFrom('"}', '\\', '{"type":"forked"}', '\u2028', 'agent_id: a'),
);
const usage = fc.tuple(fc.nat(2), fc.nat(2), fc.nat(1)).map((counts) => tokens(...counts));
const made = (build, ...parts) => fc.tuple(...parts).map((values) => build(...values));
const tool = fc.constantFrom('Bash', 'Edit', 'Write', 'Agent', 'Read');

/** Records of the known types, with so few IDs that they collide and come in every order. */
export const nativeRecord = fc.oneof(
  made(mirror, fc.oneof(words, fc.jsonValue({ maxDepth: 2 }))),
  made(prompt, words, fc.constantFrom({ kind: 'user' }, { kind: 'injection' }, { kind: 'task' })),
  made(begin, id, fc.nat(2), fc.constantFrom('0', '1')),
  made(part, id, fc.oneof(words, made(think, words))),
  made(call, id, id, tool, fc.record({ path: words, command: words, content: words })),
  made(result, id, words, fc.record({ isError: fc.boolean() }, { requiredKeys: [] })),
  made(end, id, usage, fc.constantFrom({}, { finishReason: 'error' })),
  made(request, fc.constantFrom('0.1', '0.2'), fc.constantFrom({}, { kind: 'compaction' })),
  made(usageRecord, usage, fc.constantFrom('turn', 'session', 'prediction')),
  made(
    (toolCallId, name) =>
      message({ role: 'assistant', content: [], toolCalls: [{ id: toolCallId, name, arguments: '{}' }] }),
    id,
    tool,
  ),
  made((toolCallId) => message({ role: 'tool', toolCallId, content: [] }), id),
  made(
    native,
    fc.constantFrom(
      'forked',
      'turn.ended',
      'context.undo',
      'context.apply_compaction',
      'full_compaction.begin',
      'subagent.spawned',
      'permission.record_approval_result',
      'turn.step.retrying',
      'agent.message.appended',
      'profile.bind',
      'new.type',
    ),
    fc.constant({
      count: 1,
      summary: 's',
      subagentId: 'a',
      parentToolCallId: 'a',
      toolCallId: 'a',
      result: { decision: 'approved' },
      turnId: 0,
      step: 1,
      reason: 'failed',
    }),
  ),
);

/** Every object or array in a value, with each of its keys. */
export const placesIn = (value) =>
  value && typeof value === 'object'
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

/** The value with one field, at any depth, replaced by any JSON. */
export const withOddField = (value, index, odd) => {
  const copy = structuredClone(value);
  const places = placesIn(copy);
  const [owner, key] = places[index % places.length];
  owner[key] = odd;
  return copy;
};

const textOf = nativeRecord.map((record) => JSON.stringify(record));
const cutShort = (line, at) => Buffer.from(line).subarray(0, at % Buffer.byteLength(line));
const withByte = (line, at, byte) => Buffer.from(line).fill(byte, at % line.length, (at % line.length) + 1);

const piece = fc.oneof(
  { weight: 10, arbitrary: nativeRecord },
  { weight: 4, arbitrary: made(withOddField, nativeRecord, fc.nat(), fc.jsonValue({ maxDepth: 1 })) },
  fc.constant(metadata()),
  textOf.map((line) => `${line}\r\n`),
  textOf.map((line) => `\uFEFF ${line} \n`),
  textOf.map((line) => line.replace('{', '{"n":123456789012345678901234567890,"e":1e999,').concat('\n')),
  made(cutShort, textOf, fc.nat()),
  made((...args) => Buffer.concat([withByte(...args), Buffer.from('\n')]), textOf, fc.nat(), fc.nat(255)),
  fc.constantFrom('\n', '\r\n', ' \n', 'null\n', '{}\n'),
  fc.uint8Array({ maxLength: 12 }),
);

/** With CRLF, torn lines, invalid UTF-8, huge numbers, fields of the wrong type and an unfinished tail. */
export const damagedJournal = fc.array(piece, { maxLength: 40, size: 'max' }).map(journal);
