// Passwords in what tells a program how to reach a server: connection strings, `.netrc`, and SQL that makes a user.
import { cluesAs, cluesOf } from './clues.js';
import { isExpression, patternRule, type Rule } from './rule.js';

const KIND = 'connection-string';

const SECRET_KEY = '(?:password|pwd|accountkey|sharedaccesskey)';
const OTHER_KEY =
  '(?:server|host|data source|port|database|dbname|initial catalog|user(?: id|name)?|uid|accountname|endpoint)';
/** Between two words of a `.netrc`, which a tool may have printed with line numbers. */
const GAP = String.raw`(?:\s|\\[nrt]|\d{1,7}[\t→]){1,24}`;
const WORD = String.raw`[^\s\\]{1,200}`;

const isLiteral = (value: string): boolean =>
  value.length >= 4 && !/^(?:pass(?:word|wd)?|pwd|secret)$|^[:?]/i.test(value) && !isExpression(value);

export const CONNECTION_RULES: Rule[] = [
  // Each pattern starts at the secret's key, and looks around for another key of a connection.
  patternRule(
    KIND,
    cluesAs('name', 'password', 'pwd', 'accountkey', 'accesskey'),
    new RegExp(
      String.raw`${SECRET_KEY}=(?:(?<=${OTHER_KEY}=[^\n"']{1,200}; ?\w{3,15}=)|(?=[^\s;"']{1,256}; ?${OTHER_KEY}=))(?:\{([^}\n]{1,256})(?=\})|'([^'\n]{1,256})(?=')|([^\s;"'\x60\\]{1,256}))`,
      'gi',
    ),
    isLiteral,
  ),
  patternRule(
    KIND,
    cluesOf('password='),
    /password=(?<=(?:[?&]|\b(?:host|user|dbname|port)=[^\s,]{1,100} )password=)'?([^\s&;,"'`\\<>)]{1,256})/g,
    isLiteral,
  ),
  patternRule(KIND, cluesOf('@tcp('), /(?<=[\s"'`=]|^)[\w.-]{1,64}:([^\s"'`/]{1,128})(?=@tcp\()/g, isLiteral),
  patternRule(
    KIND,
    cluesOf('oracle:thin:', 'sqlplus '),
    /(?:oracle:thin:|sqlplus (?:-\w )?)\w{1,64}\/([^\s"'@]{1,128})(?=@)/g,
    isLiteral,
  ),
  patternRule(
    'netrc',
    cluesAs('word', 'password '),
    new RegExp(
      String.raw`(?:machine ${WORD}${GAP}login ${WORD}|machine [\w-]{1,63}\.${WORD}|default${GAP}login ${WORD})${GAP}password {1,8}"?([^\s"'\\]{1,256})`,
      'g',
    ),
    isLiteral,
  ),
  patternRule(
    'sql-password',
    [...cluesOf('identified by ', 'identified with '), ...cluesAs('word', 'password ')],
    /(?:identified (?<=(?:user|grant) [^\n;]{1,200})(?:with \w{1,40} )?by|\b(?:user|role|login) [^\s;]{1,100}(?: [a-z]{4,12}){0,6} password(?: =)?) N?'([^'\n]{1,256})(?=')/gi,
    isLiteral,
  ),
];
