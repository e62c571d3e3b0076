// The line reader: damage, salvage, limits, and files as people really save them.
import { closeSync, openSync, readFileSync, statSync, truncateSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputFile } from '../dist/base/input-file.js';
import { usageReport } from '../dist/index.js';
import { readLine } from '../dist/kimi/lines/journal.js';
import { damagedJournal, nativeRecord } from './support/arbitrary.js';
import { run } from './support/command.js';
import { copyOf, edit, filesIn, SAMPLE, scratch, write } from './support/files.js';
import { append, blobOf, exported, LOCAL, makeHome, manifestOf, mapped, wireOf } from './support/home.js';
import { end, journal, mirror, part, prompt, text, tokens, turn } from './support/journal.js';

const splitLines = (bytes) => bytes.toString('latin1').split('\n').slice(0, -1);

describe('damage', () => {
  test.each([
    ['not valid JSON', Buffer.from('{"type":"context.app')],
    ['not a JSON object', Buffer.from('[1]')],
    ['not valid UTF-8', Buffer.from('{"type":"\xff"}', 'latin1')],
    ['not valid JSON', Buffer.alloc(64)],
    ['nested deeper than the limit of 512 levels', Buffer.from(`{"a":${'['.repeat(512)}${']'.repeat(512)}}`)],
  ])('a line that is %s is a gap that keeps it whole, and the lane goes on', async (cause, line) => {
    const { all, bundle, home, report } = await mapped([prompt('before'), line, '\n', prompt('after')]);
    expect(all('gap')).toMatchObject([{ reason: 'unparseable', detail: expect.stringContaining(cause) }]);
    expect(blobOf(bundle, all('gap')[0].native)).toEqual(line);
    expect(all('message')).toHaveLength(2);
    expect(report.diagnostics).toMatchObject([
      { severity: 'error', file: wireOf(home), line: 2, message: expect.stringContaining(cause) },
    ]);
  });

  test('512 levels are within the limit', async () => {
    expect((await mapped([`{"a":${'['.repeat(511)}${']'.repeat(511)}}\n`])).report.gaps).toBe(0);
  });

  test('a record glued to a torn one is salvaged after the gap, and its tokens count', async () => {
    const { records, home } = await mapped([JSON.stringify(part('a', 'torn')).slice(0, 40), end('a', tokens(5, 7))]);
    expect(records.slice(1, 4).map(({ type }) => type)).toEqual(['gap', `${LOCAL}/salvaged`, 'inference']);
    expect((await usageReport({ from: [home] })).totals).toMatchObject({ outputTokens: 7, incomplete: true });
  });

  test('a line with a repeated key is projected, and kept as a blob', async () => {
    const line = JSON.stringify(prompt('Hi')).replace('{', '{"time":1,');
    const { all, bundle } = await mapped([`${line}\n`]);
    expect(blobOf(bundle, all('message')[0].native).toString()).toBe(line);
  });

  test('U+2028 does not end a line', async () => {
    expect((await mapped([prompt('a\u2028b')])).all('message')[0].content).toEqual([text('a\u2028b')]);
  });

  test('a line past 256 MiB is a gap that names the limit, under a memory cap', () => {
    const home = makeHome({ one: [prompt('before')] });
    truncateSync(wireOf(home), statSync(wireOf(home)).size + 2 ** 28 + 1);
    append(home, ['\n', prompt('after')]);
    const peak = write(
      scratch('peak.cjs'),
      'process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS));',
    );
    const { json, stderr } = run(['export', home, '-o', scratch(), '--json'], { node: ['-r', peak] });
    expect(json.diagnostics).toMatchObject([
      { code: 'gap', line: 2, message: expect.stringContaining('limit of 256 MiB') },
    ]);
    expect(json.records).toBe(5);
    expect(Number(/peak (\d+)/.exec(stderr)[1]), 'KiB').toBeLessThan(2 ** 18);
  });
});

describe('files as people save them', () => {
  const respace = (line) => JSON.stringify(JSON.parse(line), null, 1).replaceAll('\n', ' ');
  const ascii = (all) => all.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const projections = async (home) => {
    const { bundle, stream, report } = await exported(home);
    expect([report.errors, report.warnings]).toEqual([0, 0]);
    const place = /^(?:id|inferenceId|native|_meta)$/;
    return manifestOf(bundle).sessions.map(({ namespace, sessionId }) =>
      stream(namespace, sessionId).map((record) => Object.entries(record).filter(([key]) => !place.test(key))),
    );
  };

  test.each([
    ['CRLF, as Git for Windows checks out', (all) => all.replaceAll('\n', '\r\n')],
    ['a byte order mark, as Notepad saves', (all) => `\uFEFF${all}`],
    ['blank lines', (all) => `\n${all.replaceAll('\n', '\n \t\r\n')}\n`],
    ['spacing, as a formatter leaves', (all) => all.replace(/[^\n]+/g, (line) => ` ${respace(line)}\t`)],
    ['ASCII escapes, as Python writes', ascii],
  ])('%s, in a folder with spaces and Chinese', async (_, change) => {
    const home = copyOf(SAMPLE, '我的 文档');
    for (const path of filesIn(home))
      if (/(?:wire|index)\.jsonl$|state\.json$/.test(path)) edit(join(home, path), change);
    expect(await projections(home)).toEqual(await projections(SAMPLE));
  });

  test('a state.json that was indented and ends in CRLF', async () => {
    const state = `\uFEFF${JSON.stringify({ title: '标题', cwd: 'C:\\Shop' }, null, 2)}\n`.replaceAll('\n', '\r\n');
    const { records } = await mapped({ lanes: { main: [] }, state });
    expect(records[0]).toMatchObject({ title: '标题', cwd: 'C:\\Shop' });
  });

  test('a journal saved as UTF-16 is refused line by line, with the cause', async () => {
    const { report } = await mapped([Buffer.from(`\uFEFF${journal(turn(0, 'Q', 'A'))}`, 'utf16le')]);
    expect(report.diagnostics.find(({ code }) => code === 'gap')).toMatchObject({
      line: 1,
      message: expect.stringContaining('not valid UTF-8'),
    });
  });
});

describe('properties', () => {
  test('the reader gives every complete line, whatever the chunk size and limit', () => {
    const path = scratch();
    const bytes = fc.array(fc.constantFrom(0x0a, 0x0d, 0x61, 0xe2, 0), { maxLength: 200, size: 'max' });
    fc.assert(
      fc.property(bytes, fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 40 }), (all, limit, chunk) => {
        writeFileSync(path, Buffer.from(all));
        const file = new InputFile(path);
        const read = Array.from(file.lines({ limit, chunkBytes: chunk }), (line) => {
          const whole = Buffer.concat(
            line.overflow ? Array.from(line.overflow(), (piece) => Buffer.from(piece)) : [line.bytes],
          );
          expect(Boolean(line.overflow)).toBe(whole.length > limit);
          return whole.toString('latin1');
        });
        file[Symbol.dispose]();
        expect(read).toEqual(splitLines(Buffer.from(all)));
      }),
      { numRuns: 1000 },
    );
  });

  test('wherever a line is torn, the record appended to it is salvaged and no other', () => {
    fc.assert(
      fc.property(nativeRecord, fc.nat(), nativeRecord, (torn, cut, next) => {
        // A number past the safe range is read as a string, which has its own test.
        fc.pre(!/\d{16}|e\+/.test(JSON.stringify(next)));
        const whole = Buffer.from(JSON.stringify(torn));
        const bytes = Buffer.concat([
          whole.subarray(0, 1 + (cut % (whole.length - 1))),
          Buffer.from(JSON.stringify(next)),
        ]);
        const { records, problem, native } = readLine({ number: 1, bytes });
        expect([problem !== undefined, native.bytes]).toEqual([true, bytes]);
        expect(records).toEqual([JSON.parse(JSON.stringify(next))]);
      }),
      { numRuns: 2000 },
    );
  });

  test('a mirror line that is not parsed is judged as if it were, whatever byte is changed, added or lost', () => {
    const sound = JSON.stringify(mirror('é\n\u0001'));
    const changed = Array.from(sound, (_, at) =>
      ['', ...'"\\,:{}[]0 \t'].flatMap((other) =>
        [0, 1].map((cut) => sound.slice(0, at) + other + sound.slice(at + cut)),
      ),
    );
    const others = [
      sound.replace('"role"', '"role":1,"role"'),
      sound.replace(':10', ':9007199254740993'),
      JSON.stringify(mirror('\n'.repeat(500_000))),
    ];
    const verdict = (bytes, brief) => {
      const { problem, native, records } = readLine({ number: 1, bytes }, undefined, brief);
      return { problem, inline: native.record !== undefined, types: records.map(({ type, time }) => [type, time]) };
    };
    for (const bytes of [
      ...[...changed.flat(), ...others].map((line) => Buffer.from(line)),
      Buffer.from(sound, 'latin1'),
    ])
      expect(verdict(bytes, true)).toEqual(verdict(bytes, false));
    expect(readLine({ number: 1, bytes: Buffer.from(sound) }, undefined, true).records[0].message).toBeUndefined();
  });

  test('any journal gives a valid stream that holds each non-blank line once, in order', async () => {
    await fc.assert(
      fc.asyncProperty(damagedJournal, async (bytes) => {
        const { bundle, records } = await mapped([bytes], { verbatim: true });
        const expected = splitLines(bytes)
          .map((line, index) => [index + 1, line.replace(/^\xef\xbb\xbf|\r$/g, '')])
          .filter(([, line]) => !/^[ \t\r]*$/.test(line));
        const carriers = records.filter(({ native }) => native);
        expect(carriers.map(({ _meta }) => _meta[`${LOCAL}/line`])).toEqual(expected.map(([number]) => number));
        for (const [index, { native }] of carriers.entries()) {
          const line = Buffer.from(expected[index][1], 'latin1');
          expect(native.record ?? blobOf(bundle, native)).toEqual(native.record ? JSON.parse(line) : line);
        }
      }),
      { numRuns: 150 },
    );
  });
});

test('a file that shrinks while it is read is reported, not misread', () => {
  const path = write(scratch(), 'a\nb\n');
  const file = new InputFile(path);
  const fd = openSync(path, 'w');
  writeSync(fd, 'c');
  closeSync(fd);
  expect(() => [...file.lines()]).toThrow('kept changing');
  file[Symbol.dispose]();
  expect(readFileSync(path, 'utf8')).toBe('c');
});
