// Turns one record into what it says of a file, or into the commits that it lays claim to.
import { isCommit, textOf, type AsrRecord, type FileChange, type ToolResult, type Vcs } from '../../asr/model.js';
import type { Change, CommitClaim, Observation, Rewrite } from './activity.js';
import { replacementsIn } from './diffs.js';
import { linesOf, plain } from './text.js';

interface AnyFileState {
  text?: string;
  objectId?: string;
  objectIdType?: string;
}

/** A `file_change` as any producer may write it. The model has only what we write. */
export interface AnyFileChange extends Pick<FileChange, 'path' | 'edits'> {
  op: string;
  status: string;
  callId?: string;
  actor?: string;
  oldPath?: string;
  patch?: string;
  before?: AnyFileState;
  after?: AnyFileState;
}

/** What the call and its result add to a change. */
export interface ChangeDetails {
  replaced?: number;
  appended?: string;
  hadSeenFile: boolean;
  /** The path that a move or copy started from, resolved. */
  from?: string;
}

export function eventsOfChange(change: AnyFileChange, details: ChangeDetails): (Change | Observation)[] {
  const { op, status, before, after } = change;
  if (status !== 'applied') return status === 'unknown' ? [{ kind: 'unknown' }] : [];
  if (op === 'delete') return [...observationOf(before), { kind: 'delete' }];
  const { from, appended, hadSeenFile } = details;
  const carried: Change[] = (op === 'move' || op === 'copy') && from !== undefined ? [{ kind: op, from }] : [];
  const start = op === 'add' ? [{ kind: 'absent' } as const] : [...carried, ...observationOf(before)];
  const replacements = replacementsOf(change, details.replaced);

  // A move or copy is not the author of the text that it carries (ASR-050).
  if (after?.text !== undefined && carried.length === 0 && (replacements.length === 0 || op === 'add')) {
    const existed = op === 'unknown' ? undefined : op !== 'add';
    return [...start, { kind: 'write', text: after.text, existed, mayRepeatOnlyKnown: hadSeenFile }];
  }
  const made: Change[] = appended === undefined ? replacements : [{ kind: 'append', text: appended }];
  if (made.length + carried.length === 0) made.push({ kind: 'unknown' });
  return [...start, ...made, ...observationOf(after)];
}

function observationOf({ text, objectId, objectIdType }: AnyFileState = {}): Observation[] {
  const digest = objectId && `${objectIdType === 'sha256' ? 'sha256' : 'git'}:${objectId}`;
  return (text ?? digest) === undefined ? [] : [{ kind: 'content', text, digest }];
}

const replacementsOf = ({ edits = [], patch }: AnyFileChange, count = 1): Change[] =>
  patch === undefined
    ? edits.map(({ oldText, newText }) => ({ kind: 'replace', oldText, newText, count }))
    : replacementsIn(patch);

export function observationOfRead({ content, local }: Pick<ToolResult, 'content' | 'local'>): Observation {
  const text = textOf(content);
  const total = (local?.printed ?? local?.read)?.totalLines;
  if (total === undefined) return { kind: 'output', text };
  if (local?.printed) {
    const lines = linesOf(plain(text)).slice(0, total);
    return lines.length === total ? { kind: 'lines', first: 1, lines, total } : { kind: 'output', text };
  }
  const first = parseInt(text) || 1;
  const lines: string[] = [];
  // The lines end where a notice begins, or where a secret of several lines was taken out.
  for (const line of text.split('\n')) {
    const number = `${first + lines.length}\t`;
    if (!line.startsWith(number)) break;
    lines.push(line.slice(number.length));
  }
  const isShort = text.includes(`\n${first + lines.length + 1}\t`);
  return isShort ? { kind: 'output', text } : { kind: 'lines', first, lines, total };
}

export type Claim = Omit<CommitClaim, 'author' | 'from' | 'to'>;

/** A `vcs` record as any producer may write it. */
interface AnyVcs extends Pick<Vcs, 'action' | 'repo' | 'commit' | 'commitPrefix'> {
  status: string;
  evidence: string;
  actor?: string;
  subject?: string;
  parents?: string[];
  parentCount?: number;
  rewrites?: Rewrite[];
  headBefore?: string;
}

const statusOf = ({ status }: AnyVcs, ofCall = 'unknown'): string => (status === 'unknown' ? ofCall : status);

/** Applies ASR-047, but for the check that both commits exist. */
export function rewritesOfVcs(vcs: AnyVcs, statusOfCall: string | undefined): Rewrite[] {
  const { action, headBefore: from, commit: to, rewrites = [] } = vcs;
  if (statusOf(vcs, statusOfCall) !== 'completed') return [];
  const isAmend = action === 'amend' && rewrites.length === 0 && from !== undefined && to !== undefined;
  return isAmend ? [{ from, to }] : rewrites.map((pair) => ({ from: pair.from, to: pair.to }));
}

/** Applies ASR-048 and ASR-049, but for the checks that need the repository. */
export function claimsOfVcs(vcs: AnyVcs, statusOfCall: string | undefined): Claim[] {
  const { action, repo: dir, commit, commitPrefix, subject, parents, parentCount, rewrites = [] } = vcs;
  const status = statusOf(vcs, statusOfCall);
  const isFromOutput = vcs.evidence === 'parsed_output';
  const isProven = vcs.evidence === 'observed' || isFromOutput;
  if (!isProven || vcs.actor !== undefined || !isCommit({ action, status })) return [];
  const id = commit ?? (subject === undefined || action === 'rebase' ? undefined : commitPrefix);
  return [
    ...(id === undefined ? [] : [{ action, dir, id, isFromOutput, subject, parents, parentCount }]),
    ...rewrites.filter(({ to }) => to !== id).map(({ to }) => ({ action, dir, id: to })),
  ];
}

/** This leaves room for a commit's message, in a command that may also write whole files. */
const MOST_OF_COMMAND = 8000;

export function claimsOfRuns(record: AsrRecord, command = ''): Claim[] {
  const { unnamedCommits, taskExit, answers } = record.local ?? {};
  const exitCode = (record.type === 'tool_result' ? record.exec : undefined) ?? taskExit ?? answers;
  return (unnamedCommits?.runs ?? []).map(({ action, repo, subject, several }) => ({
    action,
    dir: repo,
    subject,
    run: {
      succeeded: exitCode?.exitCode === 0,
      several: several === true,
      command: subject === undefined && command.length <= MOST_OF_COMMAND ? command : undefined,
    },
  }));
}
