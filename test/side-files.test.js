import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { restoreBundle, verifyBundle } from '../dist/index.js';
import { fixture, scratch } from './support/files.js';
import { dirOf, exported, lossesOf, mapped } from './support/home.js';
import { message, native, prompt, toolStep, turn } from './support/journal.js';

describe('files that travel', () => {
  // Binary, around text that would be redacted in a text file.
  const bytes = Buffer.concat([Buffer.from([0, 0xff, 0xfe]), Buffer.from('\nDB_PASSWORD=plum-torte-77\n')]);

  test.each(['attachments/f_1-notes.pdf', 'media-originals/0a1b.png', 'agents/main/file-history/0a1b@v1'])(
    '%s is restored byte for byte from a default bundle',
    async (path) => {
      const { bundle } = await mapped({ lanes: { main: turn(0, 'Look.', 'Seen.') }, files: { [path]: bytes } });
      const home = scratch('restored');
      await restoreBundle({ bundle, output: home });
      expect(readFileSync(join(dirOf(home), path))).toEqual(bytes);
    },
  );
});

describe('a file that a journal names', () => {
  // As in a fork or a copied home, the stored paths lead somewhere else.
  const OLD = '/home/old/.kimi-code/sessions/wd_shop_0/source';
  const [SPILL, LOG] = ['agents/main/tool-results/Bash-c-1.txt', 'agents/main/tasks/bash-1/output.log'];
  const output = (name, text) => toolStep('a', name, {}, text);
  const attached = (path) => [
    prompt(`Attached file "a.pdf" (application/pdf, 3 bytes): ${path} — open it with the Read tool`),
  ];
  const caption = `Image compressed to fit model limits: x. The uncompressed original is saved at "${OLD}/media-originals/a.png"; if so.`;
  const copy = (digit) => ({ key: 'file-history/ab@v1', version: 1, contentHash: digit.repeat(64) });
  const tracked = (digit) => native('file_history.tracked', { path: 'a.js', entry: copy(digit) });

  test.each([
    ['attachments', 'attachments/f_1-a.pdf', attached(`${OLD}/attachments/f_1-a.pdf`)],
    ['attachments', 'attachments/f_2-a.pdf', attached('C:\\Users\\me\\s\\attachments\\f_2-a.pdf')],
    [
      'attachments',
      'media/f_mcp_1.pdf',
      output('mcp__a__b', 'Done.\nSession-relative attachment: "media/f_mcp_1.pdf"'),
    ],
    ['media', 'media-originals/a.png', [prompt(`<system>${caption}</system>`)]],
    ['media', 'media-originals/a.png', [prompt(caption, { kind: 'injection', variant: 'image_compression' })]],
    [
      'tool_output',
      SPILL,
      output('Bash', `Tool output exceeded 50000 characters; x\noutput_path: ${OLD}/${SPILL}\n\nx`),
    ],
    [
      'tool_output',
      LOG,
      output(
        'Bash',
        `x[...truncated]\nOutput is truncated to fit in the message.\n\n[Full output saved]\ntask_id: bash-1\noutput_path: ${OLD}/${LOG}\n`,
      ),
    ],
    ['tool_output', LOG, output('TaskOutput', `task_id: bash-1\noutput_path: ${OLD}/${LOG}\n\n[output]\nx`)],
    ['tool_output', LOG, [prompt(`<notification>\n<output-file path="${OLD}/${LOG}" bytes="3">\n`, { kind: 'task' })]],
    ['plans', 'agents/main/plan/p/v1.md', [native('plan.revision', { key: 'plan/p/v1.md' })]],
    ['plans', 'agents/main/plan/p/v2.md', [native('plan.revision', { path: 'sessions/w/s/agents/main/plan/p/v2.md' })]],
    ['file_history', 'agents/main/file-history/ab@v1', [tracked('a')]],
    [
      'file_history',
      'agents/main/file-history/ab@v1',
      [native('file_history.checkpoint', { entries: { a: copy('a') } })],
    ],
  ])('is the loss %s unless the container has %s', async (loss, path, main) => {
    const without = await mapped(main);
    expect(lossesOf(without.records)).toContain(loss);
    expect((await verifyBundle({ bundle: without.bundle, sources: [without.home] })).ok).toBe(true);
    expect(lossesOf((await mapped({ lanes: { main }, files: { [path]: 'abc' } })).records)).not.toContain(loss);
  });

  test('is lost if it was attached from outside the container', async () => {
    expect(lossesOf((await mapped(attached('/home/dev/a.pdf'))).records)).toContain('attachments');
  });

  test('is lost if Kimi gave its name to a later copy', async () => {
    const files = { 'agents/main/file-history/ab@v1': 'later' };
    const losses = async (...main) => lossesOf((await mapped({ lanes: { main }, files })).records);
    expect(await losses(tracked('a'), tracked('a'))).not.toContain('file_history');
    expect(await losses(tracked('a'), tracked('b'))).toContain('file_history');
  });
});

describe('the type of stored media', () => {
  const PNG = Buffer.from('89504e470d0a1a0a', 'hex');
  const meta = (mediaType) => ({ 'media/meta/f.json': JSON.stringify({ version: 1, mediaType }) });
  test.each([
    ['image/png', 'the bytes, against the extension', { 'media/f.jpg': PNG }],
    ['image/png', 'the bytes, against a wrong record', { 'media/f': PNG, ...meta('image/jpeg') }],
    ['image/svg+xml', 'the record', { 'media/f.my drawing': '<svg/>', ...meta('image/svg+xml') }],
    ['application/octet-stream', 'nothing', { 'media/f.png': 'text', ...meta('not a type') }],
  ])('is %s by %s', async (mimeType, _, files) => {
    const main = [message({ role: 'user', content: [{ type: 'image_url', imageUrl: { url: 'kimi-file://f' } }] })];
    const [{ content }] = (await mapped({ lanes: { main }, files })).all('message');
    expect(content).toEqual([
      { type: 'image', mimeType, data: Buffer.from(Object.values(files)[0]).toString('base64') },
    ]);
  });

  test('is that of the uploads, when real Kimi stored them', async () => {
    const home = fixture('captures/2.1.0/attachments');
    const { sessions } = JSON.parse(readFileSync(join(home, 'truth.json')));
    const parts = (await exported(home)).stream(sessions.first).flatMap(({ content }) => content ?? []);
    expect(parts.filter(({ type }) => type === 'image').map(({ mimeType }) => mimeType)).toEqual([
      'image/png',
      'image/png',
    ]);
  });
});
