// Text that makes a careless redaction pattern slow: each is a start and a piece that repeats.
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
  { name: '`=`', piece: '=' },
  { name: 'spaces before `=`', piece: `${' '.repeat(40)}=` },
  { name: 'backslashes before `t=`', piece: `${'\\'.repeat(20_000)}t=` },
  { name: 'quotes', start: 'token=abcd ', piece: '"' },
  { name: 'one secret', piece: 'DB_PASSWORD=quince4-Lantern-92\n' },
  { name: 'starts of a known value', start: `DB_PASSWORD=${'a1'.repeat(500)}b\n`, piece: 'a1' },
  { name: 'markers', start: 'DB_PASSWORD=plum\n', piece: '[REDACTED:0123abcd] ' },
  { name: 'signatures in JSON', start: '{"think":""', piece: ',"encrypted":"c2lnbmF0dXJl"', end: '}' },
];

export const textOf = ({ start = '', piece, end = '' }, length) =>
  start + piece.repeat(Math.ceil(length / piece.length)) + end;
