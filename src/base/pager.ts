// The program that shows long output a screen at a time, chosen as Git chooses it.
import { once } from 'node:events';
import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { findPrograms, sharingTerminal, startShellLine } from './programs.js';

/** The person's command line. There is none if it is empty or `cat`, or if nothing is set and `less` is missing. */
function pagerLine(): string | undefined {
  const line = process.env.KIMI_ASR_PAGER ?? process.env.PAGER ?? (findPrograms('less').length > 0 ? 'less' : '');
  return ['', 'cat'].includes(line.trim()) ? undefined : line;
}

/** Returns whether a pager showed the text. The person may have left it before the end. */
export async function page(pieces: readonly string[]): Promise<boolean> {
  const line = pagerLine();
  if (line === undefined) return false;
  // These let colours through, and leave the text on the screen afterwards.
  const env = { LESS: 'FRX', LV: '-c', ...process.env };
  return sharingTerminal(async () => {
    const pager = startShellLine(line, { env, stdio: ['pipe', 'inherit', 'inherit'] });
    const fed = pipeline(Readable.from(pieces), pager.stdin as Writable).catch(() => undefined);
    const [[code]] = (await Promise.all([once(pager, 'close'), fed])) as [[number | null], unknown];
    // A shell that finds no such program says so, and fails.
    return code === 0 || code === null || code === 130;
  });
}
