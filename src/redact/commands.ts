// Passwords that are given to a program as arguments.
import { cluesAs, cluesOf } from './clues.js';
import { isExpression, looksGenerated, patternRule, type Rule } from './rule.js';

const KIND = 'argument';

/** One word of a shell, without its quotes. */
const VALUE = String.raw`(?:\\?"([^"\n]{1,4096}?)(?=\\?")|'([^'\n]{1,4096})(?=')|(?![-=#(])([^\s"'\x60;|&<>\\\u2000-\uffff]{1,4096})(?<![,.)]))`;
const SPACE = ' {1,8}';

/** What manuals write for a value, and what the same flags mean to other programs, such as a port or a path. */
const isNoPassword = (value: string): boolean =>
  value.length < 4 ||
  /^(?:(?:the|new|old|user|db)[_-]?)?(?:pass(?:word|wd|phrase)?|pwd?|secret|token|value)$|^\s|^\$\d$/i.test(value) ||
  /^(?:[A-Z]+(?:_[A-Z]+)*|\d{1,5}|[\d$][\w.:${}-]*:\d+(?:\/\w+)?|[.~]?\/.*|(?:file|env|fd):.*)$/.test(value) ||
  isExpression(value);

/** After a space a plain word may be prose, as in "pass --password before the name". */
const isPlainWord = (value: string, { 0: whole }: RegExpExecArray): boolean =>
  /^[A-Za-z][a-z_-]*[:?!]?$/.test(value) && /\s$/.test(whole.slice(0, -value.length));

const isNoPlainWord = (value: string, match: RegExpExecArray): boolean => !isPlainWord(value, match);

/** With a flag before this one, the text is a command and no prose. */
const hasOtherFlag = (command: string): boolean => / -.* -/s.test(command);

/** A flag of some programs, where `mysql*` covers `mysqldump`. The pattern `flag` ends where the password starts. */
function flagOf(programs: string[], flag: string, value = VALUE): Rule {
  const program = String.raw`(?<=^|[^\w./-]|(?:bin|\.)/|\\n)(?:${programs.join('|').replaceAll('*', '[a-z_]{0,12}')})(?:\.exe"?)?(?= )`;
  // The walk stops where the program is named again, so that no text is walked over twice.
  const between = String.raw`(?:(?!${program})(?:"[^"\n]{0,2000}"|'[^'\n]{0,2000}'|\\\r?\n|[^\n;|&"'\x60])){0,400}?`;
  const pattern = new RegExp(String.raw`${program}${between} ${flag}${value}`, 'g');
  const names = programs.flatMap((name) => (name.endsWith('*') ? name.slice(0, -1) : [`${name} `, `${name}.exe`]));
  // A flag that stands by itself is rarer than a word such as `login` or `zip`.
  const clues = /^-\w $/.test(flag) ? cluesOf(` ${flag}`) : cluesAs('word', ...names);
  return patternRule(
    KIND,
    clues,
    pattern,
    (secret, match) => !isNoPassword(secret) && (!isPlainWord(secret, match) || hasOtherFlag(match[0])),
  );
}

/** The password in `user:password`, where the whole may be quoted. */
const afterUser = (sign: string): string =>
  String.raw`(?:\\?"[^\s"[${sign}]{0,100}${sign}([^"\n]{1,256}?)(?=\\?")|'[^\s'[${sign}]{0,100}${sign}([^'\n]{1,256})(?=')|[^\s"'[${sign}]{0,100}${sign}${VALUE})`;

/** A rule for a command whose words stand in a fixed order. */
const rule = (
  clues: string[],
  source: string,
  accept: (value: string, match: RegExpExecArray) => boolean = () => true,
): Rule =>
  patternRule(
    KIND,
    cluesOf(...clues),
    new RegExp(source, 'gi'),
    (value, match) => !isNoPassword(value) && accept(value, match),
  );

export const COMMAND_RULES: Rule[] = [
  // `find` has flags that begin with `-p` too, and may be looking for a folder named `mysql`.
  flagOf(
    ['mysql*', 'mariadb', 'mariadb-dump', '7z', '7za', 'unrar'],
    String.raw`-p(?!(?:rint[0f]?|erm|ath|rune|assword|ort)\b)`,
  ),
  flagOf(['mongo*', 'influx', 'cqlsh', 'login', 'rabbitmqadmin'], '-p '),
  flagOf(['redis-cli', 'valkey-cli'], '-a '),
  flagOf(['sqlcmd', 'mosquitto_*', 'ipmitool', 'unzip', 'zip'], '-P '),
  flagOf(['ldap*', 'add-generic-password', 'add-internet-password'], '-w '),
  flagOf(['redis-cli', 'valkey-cli'], '(?:AUTH|auth) '),
  flagOf(['openssl'], '-k '),
  flagOf(['lftp'], `-u${SPACE}`, afterUser(',')),
  flagOf(['ssh-keygen'], `-[NP]${SPACE}`),
  flagOf(['htpasswd'], String.raw`-[a-zA-Z]{0,4}b[a-zA-Z]{0,4}(?:${SPACE}[\w./~-]{1,200}){1,2}${SPACE}`),
  flagOf(['curl'], String.raw`(?:-[a-zA-Z]{0,6}[uU][ \t]{0,8}|--(?:proxy-)?user[ =])`, afterUser(':')),
  flagOf(['smbclient', 'rpcclient'], String.raw`-U[ \t]{0,8}`, afterUser('%')),
  // Any later `-p` belongs to the command that sshpass runs.
  rule(['sshpass'], String.raw`sshpass(?:${SPACE}-v)?${SPACE}-p[ \t]{0,8}${VALUE}`),
  rule(
    ['-pass', '-pwd', 'orepass', 'eypass', 'irepass'],
    String.raw`(?<![\w-])(?!--(?:no|ask|prompt|skip|show|use)-)--?(?:[a-z]{1,20}-){0,3}(?:pass(?:word|wd|phrase|in|out)?|pwd|(?:src|dest)?(?:store|key)pass|requirepass)(?:=|${SPACE})(?:pass:)?${VALUE}`,
    isNoPlainWord,
  ),
  rule(
    ['token', 'secret', 'key', 'apikey'].flatMap((word) => [`-${word} `, `-${word}=`]),
    String.raw`(?<![\w-])--(?:[a-z]{1,20}-){0,3}(?:(?<!(?:next|page|starting|continuation|request|client|lock|change|action)-)token|secret|(?:api|access|secret|account|auth|license)-key|apikey)(?:=|${SPACE})${VALUE}`,
    looksGenerated,
  ),
  rule(
    ['ure set ', 'ig set ', 'setx ', '_password ', '_secret ', '_token '],
    String.raw`\b(?:config(?:ure)? set|setx|(?<=^|[\n\t])ENV) [\w./:@-]{0,200}(?:password|secret|token|(?:api|access|secret)_?key)${SPACE}${VALUE}`,
    isNoPlainWord,
  ),
  rule(
    ['password-stdin', 'sudo -S'],
    String.raw`(?:echo|printf)(?: -n)? ${VALUE}(?=\\?["']? ?\| ?(?:sudo -S|[^\n|;]{0,200}--password-stdin))`,
  ),
  rule(['curl '], String.raw`-u (?<=curl [^\n]{0,400})["']?([\w-]{16,256})(?=:["']?\s)`, looksGenerated),
  rule(['net user '], String.raw`\bnet user [\w.-]{1,64} ${VALUE}`, isNoPlainWord),
  rule(['irepass '], String.raw`\brequirepass ${VALUE}`, isNoPlainWord),
  rule(['chpasswd'], String.raw`echo ${afterUser(':')}(?=\\?["']? ?\| ?(?:sudo )?chpasswd)`),
  rule(
    ['-SecureString'],
    String.raw`ConvertTo-SecureString(?: -String| -AsPlainText| -Force){0,3} (?=\\?["'])${VALUE}`,
  ),
];
