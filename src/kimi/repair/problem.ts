// Why Kimi will not open or list a session.

export type ProblemCode =
  | 'torn-line'
  | 'glued-line'
  | 'line-end-missing'
  | 'header-missing'
  | 'journal-cut'
  | 'journal-lost'
  | 'state-missing'
  | 'state-broken'
  | 'state-stale'
  | 'index-damaged'
  | 'index-stale'
  | 'stray-file'
  | 'project-missing'
  | 'misplaced'
  | 'binding-stale'
  | 'subagent-folder'
  | 'session-twice'
  | 'unreadable';

export interface Problem {
  code: ProblemCode;
  file: string;
  /** Lines are counted from 1. It is null when the whole file is meant. */
  line: number | null;
  message: string;
  /** Whether `fix` can mend it. */
  fixable: boolean;
}

export const problem = (code: ProblemCode, file: string, message: string, line?: number): Problem => ({
  code,
  file,
  line: line ?? null,
  message,
  fixable: true,
});

export const unfixable = (found: Problem): Problem => ({ ...found, fixable: false });

/** One file's problems, and how to mend those that can be. Paths are relative to the folder that was examined. */
export interface Repair {
  problems: Problem[];
  write?: { path: string; content: () => Iterable<Buffer | string> };
  /** A file that has served its purpose once that is written. */
  takeOut?: string;
}
