// Why Kimi will not open or list a session.

import type { NewFile } from '../home/split.js';

export type ProblemCode =
  | 'torn-line'
  | 'glued-line'
  | 'line-end-missing'
  | 'header-missing'
  | 'file-edited'
  | 'journal-cut'
  | 'backup-left'
  | 'lines-left-behind'
  | 'journal-lost'
  | 'state-missing'
  | 'state-broken'
  | 'state-stale'
  | 'index-damaged'
  | 'index-stale'
  | 'stray-file'
  | 'project-missing'
  | 'project-linked'
  | 'misplaced'
  | 'binding-stale'
  | 'subagent-folder'
  | 'session-split'
  | 'session-twice'
  | 'turns-refused'
  | 'unreadable';

export interface Problem {
  code: ProblemCode;
  file: string;
  /** Lines are counted from 1. It is null when the whole file is meant. */
  line: number | null;
  message: string;
  /** Whether `fix` can mend it. */
  fixable: boolean;
  /** For `project-missing`, the folder that is gone, unless a map says where it went. */
  project?: string;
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
  write?: NewFile;
  /** A file that has served its purpose once that is written. */
  takeOut?: string;
}
