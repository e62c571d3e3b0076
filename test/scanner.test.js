// The quick ways, each held to the slow way that it stands in for.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { VENDOR_RECORD } from '../dist/asr/model.js';
import { spell } from '../dist/asr/profile.js';
import { writeRecord } from '../dist/asr/stream.js';
import { InputFile } from '../dist/base/input-file.js';
import { parseObject } from '../dist/base/json-scan.js';
import { toTimestamp } from '../dist/base/time.js';
import { listSessions, usageReport } from '../dist/index.js';
import { readLine } from '../dist/kimi/lines/journal.js';
import { LineScanner } from '../dist/kimi/lines/line-scanner.js';
import { skimLines } from '../dist/kimi/lines/skim.js';
import { ASSIGNMENT_RULES } from '../dist/redact/assignments.js';
import { ClueSearch } from '../dist/redact/clues.js';
import { damagedJournal, nativeRecord, withOddField } from './support/arbitrary.js';
import { run } from './support/command.js';
import { digests, SAMPLE, scratch, write } from './support/files.js';
import { exported, makeHome } from './support/home.js';
import { begin, call, journal, mirror, part, result, step, text, toolStep, turn } from './support/journal.js';

const holds = (property, numRuns) => fc.assert(property, { numRuns, seed: 9 });
const joined = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((all) => all.join(''));

const reversed = (value) =>
  JSON.stringify(value, (_, item) =>
    item?.constructor === Object ? Object.fromEntries(Object.entries(item).reverse()) : item,
  );
const spaced = (value) => ` ${JSON.stringify(value, null, '\t').replaceAll('\n', ' ')}\r`;
const escaped = (value) =>
  JSON.stringify(value).replace(
    /(?<=:"|\.)[ac]|[^\0-~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
const SPELLINGS = [JSON.stringify, reversed, spaced, escaped];
const spelled = (values) => fc.tuple(values, fc.constantFrom(...SPELLINGS)).map(([value, spelling]) => spelling(value));

describe('the scanner', () => {
  const scanner = new LineScanner();
  const ofType = (type, value) => (typeof value === type ? value : undefined);

  /** Returns whether the line is plain, having checked all that this implies. */
  function judge(line) {
    const bytes = Buffer.from(line);
    if (!scanner.isPlain(bytes)) return false;
    const { value, exact } = parseObject(bytes);
    expect(exact, String(line)).toBe(true);
    expect([scanner.type, scanner.time, scanner.eventType, scanner.stepUuid, bytes.toString(scanner.encoding)]).toEqual(
      [
        ofType('string', value.type),
        ofType('number', value.time),
        ofType('string', value.event?.type),
        ofType('string', value.event?.stepUuid),
        bytes.toString(),
      ],
    );
    return true;
  }
  const isExact = (line) => parseObject(Buffer.from(line)).exact;

  test('finds the fields of a record in any order, spacing or escapes', () => {
    const records = nativeRecord.filter(
      (record) => !/\d{8}\.|\d{15}|\.\d{6}|\de|\\.[^"]*":/.test(JSON.stringify(record)),
    );
    holds(fc.property(spelled(records), judge), 2000);
  });

  test('is not misled by a field of another type, or of the same name elsewhere', () => {
    const odd = fc.oneof(
      fc.jsonValue({ maxDepth: 1 }),
      nativeRecord,
      fc.array(nativeRecord),
      fc.string({ size: 'large' }),
    );
    const records = fc.tuple(nativeRecord, fc.nat(), odd).map((parts) => withOddField(...parts));
    holds(
      fc.property(spelled(records), (line) => void judge(line)),
      2000,
    );
  });

  test('judges a line as the parser does, whatever byte is changed, added or lost', () => {
    const sound = Buffer.from(
      JSON.stringify(call('s', 'c', 'Bash', { a: [true, false, null, -0.5, {}, []], b: 'é\n\\"\u0001' })),
    );
    const others = [[], ...Array.from(Buffer.from('"\\,:{}[]0-.ua \t\n\0\x1f\x7f'), (byte) => [byte]), [0xff], [0xc3]];
    for (let at = 0; at <= sound.length; at++)
      for (const other of others)
        for (const cut of [0, 1]) {
          const line = Buffer.concat([sound.subarray(0, at), Buffer.from(other), sound.subarray(at + cut)]);
          // It leaves a key with an escape to the parser, and no line holds an LF.
          const mayRefuse = other[0] === 0x5c || other[0] === 0x0a;
          if (!judge(line) && !mayRefuse) expect(isExact(line), line.toString()).toBe(false);
        }
  });

  test('judges strings as the parser does, wherever their escapes fall', () => {
    const pieces = [
      '\\',
      '\\\\',
      '\\\\\\\\',
      '\\"',
      '\\n',
      '\\/',
      '\\r',
      '\\u00e9',
      '\\uD83d',
      'u12',
      'n',
      'é',
      'abcde',
      'x',
    ];
    const strings = fc.tuple(joined(pieces, 30), fc.constantFrom('', '', '"', '\t'), joined(pieces.slice(1), 8));
    const lines = strings.map((parts) => `{"type":"${parts.join('')}"}`);
    holds(
      fc.property(lines, (line) => judge(line) === isExact(line)),
      10_000,
    );
  });

  test('passes no number that is malformed or would be rounded', () => {
    const numbers = joined(['-', '0', '1', '9007199', '9999999', '.', 'e', 'E', '+'], 6);
    holds(
      fc.property(numbers, (number) => void judge(`{"time":${number}}`)),
      5000,
    );
  });

  const keys = (count) => Array.from({ length: count }, (_, index) => `"a long key ${index} of many":0`).join();
  const nested = (levels, open, close) => `{"a":${open.repeat(levels - 1)}0${close.repeat(levels - 1)}}`;

  test.each([
    ['512 levels of lists', nested(512, '[', ']'), true],
    ['513 levels of lists', nested(513, '[', ']'), false],
    ['512 levels of objects', nested(512, '{"a":', '}'), true],
    ['513 levels of objects', nested(513, '{"a":', '}'), false],
    ['brackets without end', nested(500_000, '[', ''), false],
    ['many keys', `{${keys(500)}}`, true],
    ['a key that repeats after many', `{${keys(500)},${keys(1)}}`, false],
    ['a key that repeats after an object', '{"a":1,"b":{"c":{"d":1}},"a":2}', false],
    ['a key that repeats in a list', '{"a":[{"b":1,"b":1}]}', false],
    ['a key that repeats in another spelling', '{"a":1,"\\u0061":2}', false],
    ['a key that other objects have', '{"a":{"a":1},"b":[{"a":1},{"a":1}]}', true],
    ['the longest line', `{"a":"${'x'.repeat(2 ** 20 - 9)}"}`, true],
    ['a longer one', `{"a":"${'x'.repeat(2 ** 20 - 8)}"}`, false],
    ['the longest open string', `{"a":"${'\\'.repeat(2 ** 20 - 7)}`, false],
    ['a surrogate in UTF-8', Buffer.from('{"a":"\xed\xa0\x80"}', 'latin1'), false],
    ['bad UTF-8 in a key', Buffer.from('{"\xff":1}', 'latin1'), false],
  ])('%s', (_, line, isPlain) => expect(judge(line)).toBe(isPlain));
});

describe('skimming', () => {
  function skimmed(items, from) {
    const file = new InputFile(write(scratch(), journal(items)));
    const lines = [...skimLines((options) => file.lines({ ...options, from }))];
    file[Symbol.dispose]();
    return lines.map(({ number }) => number);
  }

  test.each(SPELLINGS)('parses only the lines that count, however they are spelled (%#)', (spelling) => {
    const events = [part('s', 'Hi'), call('s', 'c', 'Bash', {}), result('c', 'done'), mirror('Hi')];
    const records = [...step('s', events), begin('t'), part('other', 'Hi'), result('c', 'agent_id: a')];
    expect(skimmed(records.map((record) => `${spelling(record)}\n`))).toEqual([1, 2, 3, 8, 9, 10, 11]);
  });

  test('goes on from a position, and past lines of any size', () => {
    const long = [300_000, 2_000_000].map((size) => mirror('x'.repeat(size)));
    const torn = `${JSON.stringify(long[1]).slice(0, -1)}\n`;
    const from = { number: 2, offset: journal(begin('a')).length };
    expect(skimmed([begin('a'), ...long, torn, begin('b'), mirror('x')], from)).toEqual([4, 5]);
  });

  test('answers as the full reading does', async () => {
    const outputs = fc.constantFrom(
      'done',
      'agent_id: a',
      'task_id: t\nstatus: s\nagent_id: b',
      '<a>\n<subagent agent_id="c"',
    );
    const steps = fc.tuple(fc.constantFrom('a', 'b'), outputs).map(([id, output]) => toolStep(id, 'Agent', {}, output));
    const respelled = fc
      .tuple(fc.oneof(steps, fc.array(nativeRecord)), fc.constantFrom(...SPELLINGS))
      .map(([records, spelling]) => records.map((record) => `${spelling(record)}\n`));
    const lanes = fc.sample(fc.tuple(respelled, damagedJournal, respelled), { numRuns: 150, seed: 9 });
    const home = makeHome(
      Object.fromEntries(lanes.map((lane, index) => [`s${index}`, [...turn(0, 'Q', 'A'), ...lane.flat()]])),
    );
    const { bundle } = await exported(home);
    const answers = async (source) => {
      const options = { from: [source], cache: false };
      return [(await listSessions(options)).sessions, (await usageReport({ ...options, by: 'turn' })).rows];
    };
    expect(await answers(home)).toEqual(await answers(bundle));
  });
});

describe('clues', () => {
  const NAMES =
    'Secret PASSWD passWord passphrase _pass _PWD token apiKey AccessKey privatekey -key _KEY_base credentials';
  const BETWEEN = ['_PROD', '_2', '"', "'", '\\', '\\t', '\t', ' ', ' '.repeat(39)];
  const mayHold = (search, text) => search.mayBeIn(Buffer.from(text));

  test('are wherever a secret is assigned', () => {
    const [assignment] = ASSIGNMENT_RULES;
    const search = new ClueSearch(assignment.clues);
    const parts = [
      joined(['x', 'é', 'to'], 9),
      fc.constantFrom(...NAMES.split(' ')),
      joined(BETWEEN, 4),
      fc.constantFrom('=', ':'),
    ];
    const texts = fc.tuple(...parts).map((all) => `${all.join('')}"x7Kq2Lm9Zp4Rt8Vb3"`);
    const assignments = texts.filter((text) => [...assignment.find(text)].length > 0);
    holds(
      fc.property(assignments, (text) => mayHold(search, text)),
      3000,
    );
    expect(mayHold(search, 'The token is read, and const token2 = secret.value')).toBe(false);
    expect(mayHold(search, `${'x'.repeat(2 ** 20)}token=`)).toBe(true);
  });
});

test('without WebAssembly, a bundle and the totals are the same', () => {
  const [quick, slow] = [[], ['--jitless']].map((node) => {
    const bundle = scratch();
    expect(run(['export', SAMPLE, '-o', bundle], { node }).status).toBe(0);
    return [digests(bundle), run(['usage', '--from', SAMPLE, '--json', '--no-cache'], { node }).json];
  });
  expect(slow).toEqual(quick);
});

describe.each(['registry', '0.1'])('in the profile %s', (profile) => {
  /** Checks that a record is written as it is spelled, and returns the pieces. */
  function written(record) {
    const pieces = [];
    writeRecord({ write: (data) => pieces.push(data) }, record, profile);
    const whole = JSON.stringify(spell(record, profile, { record: 'LINE' }));
    expect(pieces.join('')).toBe(`${whole.replace('"LINE"', () => record.native.bytes)}\n`);
    return pieces;
  }
  const maybe = (values) => fc.option(values, { nil: undefined });

  test('a vendor record is written as it is spelled', () => {
    const records = fc.record({
      type: fc.constant(VENDOR_RECORD),
      id: fc.constant('L7'),
      ts: maybe(fc.constant(toTimestamp(0))),
      native: fc.constant({ record: {}, bytes: Buffer.from('{}') }),
      local: fc.constantFrom({ line: 7 }, { line: 7, inherited: true }),
      turnId: maybe(fc.string({ unit: 'binary' })),
      inferenceId: maybe(fc.constant('inf-L2')),
    });
    holds(
      fc.property(records, (record) => void written(record)),
      500,
    );
  });

  test('an output that is copied from its line is written as it is spelled', () => {
    const texts = joined(['é', '\n', '\r', '"', '\\', '/', '\0', '\ud800', '\u2028', 'abc'], 4);
    const slashed = (value) => JSON.stringify(value).replaceAll('/', '\\/');
    const spellings = fc.constantFrom(...SPELLINGS, slashed);
    let copies = 0;
    const check = (output, other, callId, spelling) => {
      const { native } = readLine({ number: 1, bytes: Buffer.from(spelling(result('c', output))) }, undefined, true);
      const record = { type: 'tool_result', id: 'L1', callId, content: [text(other ?? output)], native };
      if (written(record).includes(native.output?.json)) copies++;
    };
    holds(fc.property(texts, maybe(texts), texts, spellings, check), 1000);
    expect(copies).toBeGreaterThan(100);
  });
});

test('a timestamp is that of a Date', () => {
  const times = fc.integer({ min: 0, max: Date.UTC(10000, 0) - 1 });
  holds(
    fc.property(times, (millis) => toTimestamp(millis) === new Date(millis).toISOString()),
    5000,
  );
});
