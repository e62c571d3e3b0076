// Kimi and its clients add text to a prompt. It is never the person's, and the prompt still counts once.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as asr from '../dist/index.js';
import { openTables } from './support/duckdb.js';
import { fixture, readJson, scratch } from './support/files.js';
import { makeHome, mapped } from './support/home.js';
import { message, text } from './support/journal.js';

const promptOf = (content, origin) => message({ role: 'user', content, origin: { kind: 'user', ...origin } });
const credits = async (content, origin) => {
  const [found] = (await mapped([promptOf(content, origin)])).all('message');
  return found.content.map((part) => [part.author ?? found.author, part.text]);
};
const NOTE = 'Attached file "a.pdf" (application/pdf, 3 bytes): /tmp/a.pdf — open it with the Read tool';
const HOOK = { ...text('On main.'), meta: { source: 'user prompt submit hook' } };
const EDITOR = "<system>Editor context (use only if relevant to user's query): src/a.js:3.</system>\n";

describe('the author of a part', () => {
  test.each([
    NOTE,
    '<resource uri="file:///a.md"># A\n</resource>',
    '<resource_link uri="https://example.com" name="a" />',
    '<system>Image compressed to fit model limits: smaller.</system>',
    '[Image omitted: unsupported image format image/avif. Convert it and try again.]',
    '<video path="/tmp/a.mp4"></video>',
  ])('is Kimi for %s, unless the person quotes it', async (added) => {
    expect(await credits([text('Look.'), text(added)])).toEqual([
      ['human', 'Look.'],
      ['harness', added],
    ]);
    for (const quoted of [`What is ${added}`, `${added} means what?`])
      expect(await credits([text(quoted)])).toEqual([['human', quoted]]);
  });

  test('is the hook for its output, which does not count as a skill', async () => {
    const parts = await credits([HOOK, text('skill'), text('typed')], { skillActivations: [{}] });
    expect(parts.map(([author]) => author)).toEqual(['hook', 'harness', 'human']);
  });

  test("changes where the editor's context meets the typed text", async () => {
    expect(await credits([text(`Fix.\n${EDITOR}`)])).toEqual([
      ['human', 'Fix.'],
      ['harness', `\n${EDITOR}`],
    ]);
    expect(await credits([text(`${EDITOR}Fix.`)])).toEqual([
      ['harness', EDITOR],
      ['human', 'Fix.'],
    ]);
  });
});

describe('the views', () => {
  const shown = async (from, ref) =>
    [...(await asr.renderTranscript(await asr.readTranscript({ from, ref })))].join('');

  test('count what real Kimi wrote as one prompt each, with the typed text alone', async () => {
    const from = [fixture('captures/2.1.0/attachments')];
    const typed = readJson(join(from[0], 'truth.json')).actions.flatMap((action) =>
      action.kind === 'prompt' ? action.text : [],
    );
    const { sessions } = await asr.listSessions({ from });
    expect(sessions.reduce((sum, { prompts }) => sum + prompts, 0)).toBe(typed.length);
    const { rows } = await asr.usageReport({ from, by: 'turn' });
    expect(rows.map(({ prompt }) => prompt).sort()).toEqual(typed.toSorted());

    const output = scratch();
    await asr.writeTables({ from, output });
    const prompts = await (await openTables(output))('SELECT text FROM messages WHERE is_prompt ORDER BY ts');
    expect(prompts.map((row) => row.text)).toEqual(typed);

    const hits = async (kind) => (await asr.searchSessions({ from, text: 'Attached file', kinds: [kind] })).hits.length;
    expect([await hits('prompt'), await hits('injected')]).toEqual([0, 1]);
    // The title above the conversation is Kimi's own.
    for (const { id, title } of sessions)
      expect((await shown(from, id)).replace(title, '')).not.toMatch(/Attached file|<resource|<system>/);
  });

  test('count a file sent with no text as a prompt, and an import as none', async () => {
    const imported = [
      '<system>The user has imported context from a.</system>',
      '<imported_context source="a">\nx\n</imported_context>',
    ];
    const from = [makeHome({ one: [promptOf(imported.map(text)), promptOf([text(NOTE)])] })];
    expect((await asr.listSessions({ from })).sessions[0].prompts).toBe(1);
    expect(await shown(from, 'one')).toMatch(/\bUser\b/);
    expect(await shown(from, 'one')).not.toMatch(/imported|Attached|Message as/);
  });
});
