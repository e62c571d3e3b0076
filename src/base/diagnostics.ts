import { getSystemErrorMap } from 'node:util';

export type Severity = 'error' | 'warning' | 'notice';

/** Every diagnostic of the readers and writers. An error makes the exit code 1. */
const SEVERITIES = {
  unreadable: 'error',
  unwritable: 'error',
  gap: 'error',
  'state-broken': 'error',
  'bad-zip': 'error',
  'conflicting-copies': 'error',
  'redaction-rule-missing': 'error',
  'bundle-damaged': 'error',
  'restore-conflict': 'error',
  'newer-release': 'error',
  'unidentified-source': 'warning',
  'python-kimi-cli': 'warning',
  'nothing-found': 'warning',
  'index-damaged': 'warning',
  'not-followed': 'warning',
  'state-missing': 'warning',
  'journal-missing': 'warning',
  'newer-protocol': 'warning',
  'fork-source-unknown': 'warning',
  'older-copy': 'warning',
  'conflict-copy': 'warning',
  'not-converted': 'warning',
  'not-archived': 'warning',
  'set-aside': 'warning',
  'manifest-recovered': 'warning',
  'journal-repaired': 'warning',
  'session-split': 'warning',
  'settings-exposed': 'warning',
  'state-unwritable': 'warning',
  'not-hidden': 'warning',
  'not-put-back': 'warning',
  damage: 'warning',
  'nested-too-deep': 'warning',
  repository: 'warning',
  patch: 'warning',
  'not-resumable': 'warning',
  'needs-repair': 'warning',
  'not-moved': 'warning',
  'handed-over': 'warning',
  renamed: 'warning',
  shortened: 'warning',
  verbatim: 'notice',
  'spawn-call-unidentified': 'notice',
  'unknown-type': 'notice',
  'uncommitted-tail': 'notice',
  'unassigned-omitted': 'notice',
  superseded: 'notice',
  forgotten: 'notice',
  'left-alone': 'notice',
  deleted: 'notice',
  replaced: 'notice',
  'whole-session': 'notice',
  'brought-forward': 'notice',
  unselected: 'notice',
  latest: 'notice',
} as const satisfies Record<string, Severity>;

export type DiagnosticCode = keyof typeof SEVERITIES;

export interface Diagnostic {
  severity: Severity;
  code: DiagnosticCode;
  file: string;
  /** Counted from 1; null when the whole file is meant. */
  line: number | null;
  message: string;
}

export function diagnostic(code: DiagnosticCode, file: string, message: string, line?: number): Diagnostic {
  return { severity: SEVERITIES[code], code, file, line: line ?? null, message };
}

export const countSeverity = (diagnostics: readonly { severity: Severity }[], severity: Severity): number =>
  diagnostics.filter((entry) => entry.severity === severity).length;

/** A wrong call, or nothing to read: the run did nothing, and the exit code is 2. */
export class UsageError extends Error {
  override name = 'UsageError';
  constructor(
    message: string,
    /** What was met on the way, which often says why. */
    readonly diagnostics: Diagnostic[] = [],
  ) {
    super(message);
  }
}

/** A fault in one file. The run reports it and goes on. */
export class FileError extends Error {
  override name = 'FileError';
  constructor(
    readonly path: string,
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Whether an error is about a file, and not a mistake of ours. */
export const isFileFault = (error: unknown): boolean =>
  error instanceof FileError || (error as NodeJS.ErrnoException | undefined)?.syscall !== undefined;

/** Nothing if a file cannot be read or written. Any other error is thrown. */
export function unlessFileFault<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch (error) {
    if (isFileFault(error)) return undefined;
    throw error;
  }
}

/** The cause in a few words, without the call and path that Node adds to a system error. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const [code, meaning] = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0) ?? [];
  return code ? `${meaning} (${code})` : error.message;
}

export function fromError(code: DiagnosticCode, file: string, error: unknown): Diagnostic {
  const { path, line } = error as Partial<FileError>;
  return diagnostic(code, path ?? file, causeOf(error), line);
}

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${groupDigits(count)} ${count === 1 ? noun : nouns}`;

export const groupDigits = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export const isWriteFailure = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT', 'EFBIG', 'EROFS'].includes(errorCode(error) ?? '') ||
  /^(?:write|mkdir|rename|fsync)$/.test((error as NodeJS.ErrnoException).syscall ?? '');
