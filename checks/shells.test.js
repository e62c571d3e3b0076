// A printed command is pasted into real shells. PowerShell is `pwsh` on `PATH`, or what `PWSH` names.
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run } from '../test/support/command.js';
import { scratch, write } from '../test/support/files.js';
import { makeHome } from '../test/support/home.js';
import { turn } from '../test/support/journal.js';

const NAMES = [
  'my shop',
  "it's",
  'a"b',
  '$HOME',
  '$(echo x)',
  '50%PATH%',
  'a&b;c',
  '商店',
  'a`b',
  '[x]',
  'it’s',
  'a\nb',
  '1e3',
];

describe.each([
  ['posix', 'sh', ['-c'], 'printf %s "$KIMI_CODE_HOME"'],
  [
    'powershell',
    process.env.PWSH ?? 'pwsh',
    ['-NoProfile', '-NonInteractive', '-Command'],
    'Write-Host -NoNewline $env:KIMI_CODE_HOME',
  ],
])('%s', (shell, program, flags, printHome) => {
  function paste(name, { exists = true } = {}) {
    const [project, note] = [join(dirname(scratch()), name), write(scratch(), 'null')];
    if (exists) mkdirSync(project);
    const home = makeHome({ [name]: { lanes: { main: turn(0, 'Q', 'A') }, state: { cwd: project } } }, scratch(name));
    const kimi = write(
      scratch('kimi'),
      `#!${process.execPath}\nrequire('fs').writeFileSync('${note}', JSON.stringify([process.cwd(), process.argv.slice(2), process.env.KIMI_CODE_HOME]));`,
    );
    chmodSync(kimi, 0o755);
    const line = run(['resume', 'last', '--from', home, '--shell', shell]).stdout;
    const env = {
      ...process.env,
      PATH: dirname(kimi) + delimiter + process.env.PATH,
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
    };
    const { stdout } = spawnSync(program, [...flags, line + printHome], { env, encoding: 'utf8' });
    return { project, home, homeAfter: stdout, started: JSON.parse(readFileSync(note, 'utf8')) };
  }

  test.each(NAMES)('a project, a home and a session named %j reach Kimi as they are', (name) => {
    const { project, home, homeAfter, started } = paste(name);
    expect([started, homeAfter]).toEqual([[project, ['--session', name], home], process.env.KIMI_CODE_HOME]);
  });

  test('Kimi is not started if the project is gone', () => {
    expect(paste('gone', { exists: false }).started).toBeNull();
  });
});

// Wine's cmd.exe is not faithful, so these are spelled out from Microsoft's description of it.
test('cmd.exe gets no variable to expand, and no command to split at', () => {
  const home = makeHome(
    { one: { lanes: { main: turn(0, 'Q', 'A') }, state: { cwd: 'C:\\R&D 商店\\%x%\\' } } },
    scratch('a&b'),
  );
  expect(run(['resume', 'one', '--from', home, '--shell', 'cmd'], { env: { KIMI_CODE_HOME: undefined } }).stdout).toBe(
    `pushd "C:\\R&D 商店\\\\"^%"x"^%"\\\\" && set KIMI_CODE_HOME=${home.replace('&', '^&')}&& kimi --session one & set KIMI_CODE_HOME=\n`,
  );
});
