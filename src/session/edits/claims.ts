// The commits that a record lays claim to.
import type { AsrRecord, Vcs } from '../../asr/model.js';
import { isCommit } from '../commits.js';
import type { CommitClaim } from './activity.js';

export type Claim = Omit<CommitClaim, 'author' | 'from' | 'to'>;

/** A `vcs` record as any producer may write it. */
interface AnyVcs extends Pick<Vcs, 'action' | 'repo' | 'commit' | 'commitPrefix'> {
  status: string;
  evidence: string;
  actor?: string;
  subject?: string;
  parents?: string[];
  parentCount?: number;
  rewrites?: { to: string }[];
}

/** ASR-048 and ASR-049, but for the checks that need the repository. */
export function claimsOfVcs(vcs: AnyVcs, statusOfCall: string | undefined): Claim[] {
  const { action, repo: dir, commit, commitPrefix, subject, parents, parentCount, rewrites = [] } = vcs;
  const status = vcs.status === 'unknown' ? (statusOfCall ?? 'unknown') : vcs.status;
  const isProven = vcs.evidence === 'observed' || vcs.evidence === 'parsed_output';
  if (!isProven || vcs.actor !== undefined || !isCommit({ action, status })) return [];
  const id = commit ?? (subject === undefined || action === 'rebase' ? undefined : commitPrefix);
  return [
    ...(id === undefined ? [] : [{ action, dir, id, subject, parents, parentCount }]),
    ...rewrites.filter(({ to }) => to !== id).map(({ to }) => ({ action, dir, id: to })),
  ];
}

/** Room for the message of a commit, in a command that may also write whole files. */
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
