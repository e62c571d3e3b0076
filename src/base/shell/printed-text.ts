// What `echo` and `printf` print, where their words say all of it.
import type { Step } from './steps.js';

const ESCAPES = new Map(Object.entries({ n: '\n', t: '\t', r: '\r', '\\': '\\' }));

/** It follows Bash, which is the shell that agents are given. */
export function printedBy({ name, args, expands }: Step): string | undefined {
  if (expands) return undefined;
  const words = args as string[];
  return name === 'echo' ? echoed(words) : name === 'printf' ? formatted(words) : undefined;
}

function echoed(args: readonly string[]): string | undefined {
  const start = args.findIndex((word) => !/^-[neE]+$/.test(word));
  const options = (start < 0 ? args : args.slice(0, start)).join('');
  const written = start < 0 ? '' : args.slice(start).join(' ');
  const text = /e[^E]*$/.test(options) ? unescaped(written) : written;
  return text === undefined || options.includes('n') ? text : `${text}\n`;
}

/** More text than this is no file that someone spelled out. */
const MOST_PRINTED = 16_000_000;

function formatted(args: readonly string[]): string | undefined {
  const isMarked = args[0] === '--';
  const [format, ...values] = isMarked ? args.slice(1) : args;
  if (format === undefined || (format.startsWith('-') && !isMarked)) return undefined;
  const parts = format.split(/(%.?)/s);
  let [text, used] = ['', 0];
  // The format is used again for as long as values are left.
  do {
    for (const part of parts) {
      const value = /^%[sbd]$/.test(part) ? (values[used++] ?? '') : '';
      const printed = printedFor(part, value);
      if (printed === undefined || (text += printed).length > MOST_PRINTED) return undefined;
    }
  } while (used > 0 && used < values.length);
  return text;
}

function printedFor(part: string, value: string): string | undefined {
  if (!part.startsWith('%')) return unescaped(part, '"\'?');
  if (part === '%d') return /^(?:0|-?[1-9]\d{0,15})$/.test(value) ? value : undefined;
  return part === '%%' ? '%' : part === '%s' ? value : part === '%b' ? unescaped(value) : undefined;
}

/** Gives nothing for an escape that stands for a control character or a byte. `plain` are those that stand for themselves. */
function unescaped(text: string, plain = ''): string | undefined {
  const escapes = /\\(.)/gs;
  if (Array.from(text.matchAll(escapes)).some(([, next = '']) => /[\dabcefvxuEU]/.test(next))) return undefined;
  return text.replace(escapes, (escape, next: string) => ESCAPES.get(next) ?? (plain.includes(next) ? next : escape));
}
