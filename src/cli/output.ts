// Data goes to stdout and messages to stderr. Colour is for terminals only.
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { page, terminal, type Diagnostic } from '../library/for-cli.js';

export const hasColor = (stream: NodeJS.WriteStream): boolean =>
  stream.isTTY && stream.hasColors() && !process.env.NO_COLOR;

export const screen: terminal.Screen & { columns: number } = {
  paint: terminal.painter(hasColor(process.stdout)),
  paintMessage: terminal.painter(hasColor(process.stderr)),
  columns: (process.stdout.isTTY && process.stdout.columns) || Number(process.env.COLUMNS) || 80,
};

/** With a pager, it has the messages so far, since a long answer would push them out of sight. */
let told: string[] | undefined;

/** From now on, output that a terminal cannot show at once goes through the pager. */
export function usePager(): void {
  if (process.stdout.isTTY) told = [];
}

export function tell(...messages: string[]): void {
  for (const message of messages) {
    process.stderr.write(`${message}\n`);
    told?.push(`${message}\n`);
  }
}

export const printJson = (value: unknown): Promise<void> => printAll([terminal.safeJson(value, 2)], '\n');

export async function printAll(pieces: Iterable<string>, end = ''): Promise<void> {
  if (!told) return write(pieces, end);
  const all = Array.from(pieces, (piece) => piece + end);
  const whole = [...told.splice(0), ...all];
  if (fitsScreen(whole) || !(await page(whole))) await write(all);
}

async function write(pieces: Iterable<string>, end = ''): Promise<void> {
  for (const piece of pieces) if (!process.stdout.write(piece + end)) await once(process.stdout, 'drain');
}

function fitsScreen(pieces: readonly string[]): boolean {
  // A terminal that does not tell its size is taken to have the classic one.
  let left = process.stdout.rows || 24;
  const rowsOf = (line: string): number => Math.ceil(stripVTControlCharacters(line).length / screen.columns) || 1;
  const linesOf = (piece: string): string[] => piece.replace(/\n$/, '').split('\n', left + 1);
  return pieces.every((piece) => linesOf(piece).every((line) => (left -= rowsOf(line)) > 0));
}

export async function printOrSave(pieces: Iterable<string>, file: string | undefined): Promise<terminal.Printout> {
  if (file !== undefined) return terminal.savedText(file, await terminal.saveDocument(pieces, file));
  await printAll(pieces);
  return {};
}

export async function print({ data = [], messages = [] }: terminal.Printout): Promise<void> {
  await printAll(data, '\n');
  tell(...messages);
}

export function printError(error: unknown): void {
  tell(terminal.errorLine(error, screen));
}

export function printDiagnostics(diagnostics: readonly Diagnostic[], options?: { quiet?: boolean }): void {
  tell(...terminal.diagnosticLines(diagnostics, screen, options));
}

/** Prints the messages, then the result in the form that was asked for, and sets the exit code. */
export async function finish<R extends { diagnostics: Diagnostic[] }>(
  result: R,
  { json = false, quiet = false, timezone }: { json?: boolean; quiet?: boolean; timezone?: string },
  forPeople: (result: R, screen: terminal.Screen) => terminal.Printout | Promise<terminal.Printout>,
): Promise<void> {
  if (result.diagnostics.some(({ severity }) => severity === 'error')) process.exitCode = 1;
  printDiagnostics(result.diagnostics, { quiet: quiet || json });
  if (json) await printJson(result);
  else if (!quiet) await print(await forPeople(result, { ...screen, timezone }));
}
