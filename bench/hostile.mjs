// Text that makes a careless redaction pattern slow: each is a start and a piece that repeats.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { here } from './measure.mjs';

const BEGIN = ['-----BEGIN', 'PRIVATE KEY-----'].join(' ');

export const HOSTILE = [
  { name: 'comments in an unclosed key block', start: `${BEGIN}\n`, piece: 'Comment: my key  \n' },
  { name: 'unclosed key blocks with comments', piece: `${BEGIN}\n${'Comment: my key  \n'.repeat(40)}` },
  { name: 'key blocks in comments', piece: `${BEGIN}Comment: ` },
  { name: '`@`', piece: '@' },
  { name: '`://a:a:a:…@`', piece: `://${'a:'.repeat(400)}@` },
  { name: '`token=`', piece: 'token=' },
  { name: '`token=abcd `', piece: 'token=abcd ' },
  { name: '`token="`', piece: 'token="' },
  { name: 'indented names', piece: `${' '.repeat(150)}x token=abcd\n` },
  { name: '`eyJ`', piece: 'eyJ' },
  { name: '`sk-`', piece: 'sk-' },
  { name: '`ya29.`', piece: 'ya29.' },
  { name: '`=`', piece: '=' },
  { name: 'spaces before `=`', piece: `${' '.repeat(40)}=` },
  { name: 'backslashes before `t=`', piece: `${'\\'.repeat(20_000)}t=` },
  { name: 'quotes', start: 'token=abcd ', piece: '"' },
  { name: 'one secret', piece: 'DB_PASSWORD=quince4-Lantern-92\n' },
  { name: 'starts of a known value', start: `DB_PASSWORD=${'a1'.repeat(500)}b\n`, piece: 'a1' },
  { name: '`mysql `', piece: 'mysql ' },
  { name: 'programs in quotes', piece: `curl "mysql 'login "' ` },
  { name: 'long commands', piece: `curl mysql mongo zip ldap${' -x'.repeat(150)} ` },
  { name: '`--password `', piece: '--password ' },
  { name: 'unclosed arguments', piece: `echo a${' echo "'.repeat(3)} sudo -S ` },
  { name: 'sentences about a password', piece: 'the password for the password is ' },
  { name: 'long words before `is the password`', piece: `${'a'.repeat(190)} is the password ` },
  { name: '`密码是`', piece: '密码是' },
  { name: 'connection strings', piece: 'a=b;password=' },
  { name: 'cookies', piece: 'cookie: a=b;' },
  { name: 'a cookie with a long name', piece: `cookie: a=${'b'.repeat(4000)} ` },
  { name: '`.netrc` with line numbers', piece: `machine a ${'1\t'.repeat(20)}login password ` },
  { name: '`&sig=`', piece: '&sig=' },
  { name: '`<token>`', piece: '<token>' },
  { name: 'prefixes of tokens', piece: 'fm2_' },
  { name: 'colour codes', start: 'DB_PASSWORD=plum\n', piece: '\x1b[0ma' },
  { name: 'markers', start: 'DB_PASSWORD=plum\n', piece: '[REDACTED:0123abcd] ' },
  { name: 'signatures in JSON', start: '{"think":""', piece: ',"encrypted":"c2lnbmF0dXJl"', end: '}' },
];

export const textOf = ({ start = '', piece, end = '' }, length) =>
  start + piece.repeat(Math.ceil(length / piece.length)) + end;

/** This project's own source, over and over. */
export function ordinaryText(length) {
  const dir = here('../src/kimi/map');
  const piece = readdirSync(dir)
    .map((name) => readFileSync(join(dir, name), 'utf8'))
    .join('');
  return textOf({ piece }, length).slice(0, length);
}

/** Writes a home with one session, whose one tool call printed the text. */
export function homeWithOutput(home, output) {
  const dir = join(home, 'sessions/wd_shop_e828acfc792e/session_one');
  const events = [
    { type: 'step.begin', uuid: 's', turnId: '0', step: 1 },
    { type: 'tool.call', stepUuid: 's', toolCallId: 'c', name: 'Bash', args: { command: 'cat dump' } },
    { type: 'tool.result', toolCallId: 'c', result: { output } },
  ];
  const lines = events.map((event) => `${JSON.stringify({ type: 'context.append_loop_event', event, time: 1 })}\n`);
  mkdirSync(join(dir, 'agents/main'), { recursive: true });
  writeFileSync(join(dir, 'agents/main/wire.jsonl'), lines.join(''));
  writeFileSync(join(dir, 'state.json'), JSON.stringify({ cwd: '/home/dev/shop', createdAt: 1, agents: { main: {} } }));
}
