// The Tab key in real shells. PowerShell is `pwsh` on `PATH`, or what `PWSH` names.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { write } from '../test/support/files.js';
import { makeHome } from '../test/support/home.js';
import { turn } from '../test/support/journal.js';
import { openTerminal, pathWithUs } from '../test/support/terminal.js';
import { userWith } from '../test/support/user.js';

const ID = 'session_8be06e8f-cb92-4456-ba84-98f08d358319';
const CASES = [
  ['resu', 'resume'],
  ['show --fol', 'show --follow'],
  ['show -f mark', 'show -f markdown'],
  ['resume --in clau', 'resume --in claude-code'],
  ['show 8b', 'show 8be06e8f'],
  ['usage --session session_8', `usage --session ${ID}`],
  ['show --from other fa', 'show --from other far'],
  ['completion po', 'completion powershell'],
  ['blame car', 'blame cart.js'],
  ['search --in thi', 'search --in thinking'],
  ['list --sort=tok', 'list --sort=tokens'],
];

function user() {
  const { env, folder } = userWith({ [ID]: turn(0, 'Fix: $(touch ran) `touch ran` the cart', 'A') }, null);
  makeHome({ far: turn(0, 'Q', 'A') }, join(folder, 'other'));
  write(join(folder, 'cart.js'), '');
  return { env, cwd: folder };
}

test.each([
  ['bash --norc', 'eval "$(kimi-asr completion bash)"'],
  ['zsh -f', 'autoload compinit; compinit -u; eval "$(kimi-asr completion zsh)"'],
  ['fish --no-config', 'set fish_autosuggestion_enabled 0; kimi-asr completion fish | source'],
])('%s completes commands, flags, values, sessions and paths', async (shell, profile) => {
  const terminal = openTerminal({ ...user(), shell, columns: 200 });
  terminal.enter(`${profile}; echo loaded once`);
  await terminal.shows(/^loaded once/m);
  for (const [typed, completed] of [...CASES, ['usage --prices=car', 'usage --prices=cart.js']]) {
    terminal.type(`kimi-asr ${typed}\t`);
    await terminal.shows(new RegExp(`kimi-asr ${completed}$`, 'm'));
    terminal.press('C-u');
  }
  terminal.enter('ls');
  expect(await terminal.shows(/other\b.*\n/)).not.toMatch(/\bran\b/);
});

test('PowerShell completes the same', () => {
  const { env, cwd } = user();
  const asks = CASES.map(
    ([typed]) => `(TabExpansion2 'kimi-asr ${typed}' ${9 + typed.length}).CompletionMatches[0].CompletionText`,
  );
  const script = ['kimi-asr completion powershell | Out-String | Invoke-Expression', ...asks].join('\n');
  const quiet = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };
  const { stdout } = spawnSync(process.env.PWSH ?? 'pwsh', ['-NoProfile', '-NonInteractive', '-Command', script], {
    env: { ...process.env, ...env, ...quiet, PATH: pathWithUs() },
    cwd,
    encoding: 'utf8',
  });
  expect(stdout.replaceAll('./', '').trim().split('\n')).toEqual(
    CASES.map(([, completed]) => completed.split(' ').at(-1)),
  );
});
