// The package as people get it: installed outside the checkout, from a tarball and from Git.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { publint } from 'publint';
import { beforeAll, describe, expect, test } from 'vitest';
import { readJson, ROOT, SAMPLE, scratch, write } from '../test/support/files.js';

// What `npm run` passes on would steer the installs below.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?:package|lifecycle|config_(?:local_)?prefix)/.test(name)),
);
const sh = (cwd, command, ...args) => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

/** A repository of the working tree, so that neither install touches the build that other tests use. */
function repository() {
  const dir = scratch('repository');
  const paths = sh(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const path of paths) if (path && existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(dir, path));
  sh(dir, 'git', 'init', '-q');
  sh(dir, 'git', 'add', '.');
  sh(dir, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid', 'commit', '-qm', 'test');
  return dir;
}

const SOURCES = {
  tarball(dir) {
    sh(dir, 'npm', 'ci');
    return join(dir, sh(dir, 'npm', 'pack', '--silent').trim());
  },
  git: (dir) => `git+${pathToFileURL(dir)}`,
};

describe.each(Object.keys(SOURCES))('installed from %s', (source) => {
  const project = dirname(write(join(scratch('project'), 'package.json'), '{"type": "module"}'));
  const installed = join(project, 'node_modules/kimi-asr');
  const kimiAsr = (...args) => sh(project, join(project, 'node_modules/.bin/kimi-asr'), ...args);
  beforeAll(() => {
    sh(project, 'npm', 'install', '--no-audit', '--no-fund', SOURCES[source](repository()));
  });

  test('the command exports on worker threads, and writes a page', () => {
    const { sessions } = readJson(join(SAMPLE, 'truth.json'));
    const report = JSON.parse(kimiAsr('export', SAMPLE, '-o', 'bundle', '--jobs', '2', '--json'));
    expect(report).toMatchObject({ containers: Object.keys(sessions).length, errors: 0 });
    expect(kimiAsr('show', 'last', '--from', 'bundle', '--format', 'html')).toContain('<style>:root');
  });

  test('publint finds nothing, and the registry entry and the changelog ship', async () => {
    expect((await publint({ pkgDir: installed, pack: false })).messages).toEqual([]);
    expect(readJson(join(installed, 'registry/kimi-asr.json')).name).toBe('com.moonshot.kimi-code');
    const { version } = readJson(join(installed, 'package.json'));
    expect(readFileSync(join(installed, 'CHANGELOG.md'), 'utf8')).toContain(`## ${version}`);
  });

  test.each([[[]], [['--lib', 'es2022']]])('a strict program needs no types but ours, with the flags %j', (flags) => {
    const program = write(join(project, 'bare.ts'), "export * from 'kimi-asr';");
    const strict = ['--strict', '--noEmit', '--module', 'nodenext', '--typeRoots', scratch('no-types')];
    expect(sh(project, join(ROOT, 'node_modules/.bin/tsc'), ...strict, ...flags, program)).toBe('');
  });

  test('the examples of docs/library.md compile strictly, and run', () => {
    const manual = readFileSync(join(installed, 'docs/library.md'), 'utf8');
    const examples = Array.from(manual.matchAll(/```ts\n([^]*?)```/g), ([, code], index) =>
      write(join(project, `example${index}.ts`), code),
    );
    const flags = [
      '--strict',
      '--module',
      'nodenext',
      '--types',
      'node',
      '--typeRoots',
      join(ROOT, 'node_modules/@types'),
    ];
    sh(project, join(ROOT, 'node_modules/.bin/tsc'), ...flags, ...examples);
    cpSync(SAMPLE, join(project, 'examples/home'), { recursive: true });
    const printed = examples.map((path) => sh(project, process.execPath, path.replace(/ts$/, 'js'))).join('');
    expect(printed).toContain(String(readJson(join(SAMPLE, 'truth.json')).totals.output));
  });
});
