// Data goes to stdout and messages to stderr. Colour is for terminals only.
import { once } from 'node:events';
import { terminal, type Diagnostic } from '../library/for-cli.js';

export const hasColor = (stream: NodeJS.WriteStream): boolean =>
  stream.isTTY && stream.hasColors() && !process.env.NO_COLOR;

export const screen: terminal.Screen = {
  paint: terminal.painter(hasColor(process.stdout)),
  paintMessage: terminal.painter(hasColor(process.stderr)),
  columns: (process.stdout.isTTY && process.stdout.columns) || Number(process.env.COLUMNS) || 80,
};

export function tell(...messages: string[]): void {
  for (const message of messages) process.stderr.write(`${message}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${terminal.safeJson(value, 2)}\n`);
}

export async function printAll(pieces: Iterable<string>, end = ''): Promise<void> {
  for (const piece of pieces) if (!process.stdout.write(piece + end)) await once(process.stdout, 'drain');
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
  if (json) printJson(result);
  else if (!quiet) await print(await forPeople(result, { ...screen, timezone }));
}
