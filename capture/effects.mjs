// Scenarios about what stands around the conversation: attached files, and what commands and edits did.
import { bash, calls, edit, png, say, tool } from './script.mjs';

export const attachments = {
  about:
    'Over the server: an attached file, an image with a wrong extension, one that Kimi shrinks; over ACP: an embedded and a linked resource',
  env: { KIMI_IMAGE_MAX_EDGE_PX: '24' },
  async run(c, model) {
    const server = await c.server();
    await server.open('first');
    const notes = await server.upload('notes.txt', 'text/plain', 'Prices are in cents.\n');
    const image = async (name, size) => ({
      type: 'image',
      source: { kind: 'file', file_id: (await server.upload(name, 'image/png', png(size))).id },
    });
    model.main(say('The notes are about prices.'), say('Both are noise.'));
    await server.prompt('Sum this up.', {
      parts: [{ type: 'file', file_id: notes.id, name: notes.name, media_type: notes.media_type, size: notes.size }],
    });
    await server.prompt('Compare these.', { parts: [await image('shot.v2', 8), await image('large.png', 40)] });
    await server.close();

    c.use('acp');
    const acp = await c.acp();
    model.main(say('It is a heading.'));
    await acp.prompt(
      'What is this?',
      { type: 'resource', resource: { uri: `file://${c.cwd}/README.md`, text: '# Shop\n' } },
      { type: 'resource_link', uri: 'https://example.com/prices', name: 'prices' },
    );
    await acp.close();
  },
};

const write = (path, content) => tool('Write', { path, content });

export const effects = {
  about:
    'Commits of every kind, new and overwritten files, cut output, and commands that are killed, run elsewhere or run in the background',
  async run(c, model) {
    const steps = [
      write('NOTES', 'New.\n'),
      write('README.md', '# Shop\n'),
      edit('src/tax.js', '0.19', '0.2'),
      bash(`git add -A && git commit -m "$(cat <<'EOF'\nDon't round (yet\nEOF\n)"`),
      bash('git commit --amend -m "Raise the rate"'),
      bash('git revert --no-edit HEAD'),
      bash('cd src && git cherry-pick HEAD~1'),
      bash('git checkout -qb side && echo a > NOTES && git commit -am Side && git checkout -q main'),
      bash('echo b > NOTES && git commit -am Main && git merge side'),
      bash('git add -A && git commit -m "Merge branch \'side\'"'),
      tool('Bash', { command: 'pwd; exit 4', cwd: 'src' }),
      bash('kill -9 $$'),
      bash("head -c 50100 /dev/zero | tr '\\0' x; exit 3"),
      tool('Grep', { pattern: 'export', output_mode: 'content', head_limit: 1 }),
      tool('Glob', { pattern: '**/*.js', head_limit: 1 }),
      tool('Read', { path: 'long.txt', max_chars: 1000 }),
      tool('Bash', {
        command: 'sleep 1; git commit --allow-empty -m Later; exit 7',
        description: 'Commit later',
        run_in_background: true,
      }),
      bash('sleep 3'),
    ];
    c.write('long.txt', 'A line of the long file.\n'.repeat(100));
    model.main(...steps.map((step) => calls(step)), say('All done.'));
    await c.print('Try everything.');
    // Git's own account, for the tests to compare with.
    c.note('commits', { log: c.sh("git log --all --reflog --format='%H %P|%s'").trim().split('\n') });
  },
};
