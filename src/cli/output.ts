// Data goes to stdout and messages to stderr. Colour is for terminals only.
import { once } from 'node:events';
import { isAbsolute, relative } from 'node:path';
import { groupBy } from '../base/collections.js';
import { plural } from '../base/diagnostics.js';
import { printable, safeJson } from '../base/printable.js';
import { painter } from '../base/style.js';
import type { Diagnostic, Severity } from '../index.js';

export const hasColor = (stream: NodeJS.WriteStream): boolean =>
  stream.isTTY && stream.hasColors() && !process.env.NO_COLOR;

export const paint = painter(hasColor(process.stdout));
export const paintMessage = painter(hasColor(process.stderr));

export const oneLine = (text: string): string => printable(text).replace(/[\n\t]/g, ' ');

export function print(...lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

export function tell(message: string): void {
  process.stderr.write(`${message}\n`);
}

export function printJson(value: unknown): void {
  print(safeJson(value, 2));
}

export async function printAll(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) if (!process.stdout.write(piece)) await once(process.stdout, 'drain');
}

const TONES = { error: 'red', warning: 'yellow', notice: 'dim' } as const;

export function printError(message: string): void {
  tell(`${paintMessage('red', 'error:')} ${oneLine(message)}`);
}

/** Relative where the path is below the working directory. */
export function shortPath(path: string): string {
  const short = isAbsolute(path) ? relative('.', path) : path;
  return oneLine(short === '' || short.startsWith('..') ? path : short);
}

export const placeOf = (file: string, line: number | null): string =>
  `${shortPath(file)}${line === null ? '' : `:${line}`}`;

const MOST_SHOWN: Record<Severity, number> = { error: 20, warning: 10, notice: 2 };

/** A home can have thousands of one kind, so only the first few of each are shown. */
export function printDiagnostics(diagnostics: readonly Diagnostic[], { quiet = false } = {}): void {
  for (const [code, group] of groupBy(diagnostics, (entry) => entry.code)) {
    const { severity } = group[0] as Diagnostic;
    if (quiet && severity === 'notice') continue;
    const label = paintMessage(TONES[severity], `${severity}:`);
    for (const { file, line, message } of group.slice(0, MOST_SHOWN[severity]))
      tell(`${label} ${placeOf(file, line)}: ${oneLine(message)}`);
    const more = group.length - MOST_SHOWN[severity];
    if (more > 0) tell(`${label} … and ${plural(more, 'more', 'more')} of this kind (${code}); --json lists all`);
  }
}

/** Prints the messages, then the result in the form that was asked for, and sets the exit code. */
export async function finish<R extends { diagnostics: Diagnostic[] }>(
  result: R,
  { json = false, quiet = false }: { json?: boolean; quiet?: boolean },
  forPeople: (result: R) => void | Promise<void>,
): Promise<void> {
  if (result.diagnostics.some(({ severity }) => severity === 'error')) process.exitCode = 1;
  printDiagnostics(result.diagnostics, { quiet: quiet || json });
  if (json) printJson(result);
  else if (!quiet) await forPeople(result);
}
