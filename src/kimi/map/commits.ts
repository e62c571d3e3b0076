// Commits that a command ran and Git confirmed, and the repositories that they show.
import type { Repo, Vcs } from '../../asr/model.js';
import { asAbsolutePath, pathKey } from '../../base/recorded-path.js';
import type { CommitRun } from './git-runs.js';
import { fieldIn } from './output.js';
import type { Body, Slot } from './slot.js';
import type { LaneState } from './state.js';

const COMMIT_LINE = /^\[(detached HEAD|\S+)(?: \(root-commit\))? ([0-9a-f]{7,40}|[0-9a-f]{64})\] (.*)$/gm;
/** Git says that it made commits, without naming them. */
const UNNAMED = /^(?:Merge made by |Successfully rebased |Applying: )/m;
const NOTHING_MADE = /^(?:nothing (?:added )?to commit|no changes added to commit)/m;

export interface GitOutput {
  callId: string;
  runs: CommitRun[];
  text: string;
  /** The command succeeded, or part of its output is missing: a commit that no line confirms may still be there. */
  mayHideCommits: boolean;
}

/** A mention of a commit, as in `git log`, has no run to go with. */
export function deriveCommits({ callId, runs, text, mayHideCommits }: GitOutput, slot: Slot, lane: LaneState): void {
  if (runs.length === 0) return;
  const loud = runs.filter(({ silent, prints }) => !silent && prints !== 'none');
  const open = loud.some(({ prints }) => prints === 'any');
  const lines = [...text.matchAll(COMMIT_LINE)];
  // If there are more lines than Git can have printed, something else printed some, and nothing tells which.
  const refusals = text.split('\n').filter((line) => NOTHING_MADE.test(line)).length;
  const printed = open || lines.length <= Math.max(0, loud.length - refusals) ? lines : [];
  // If a run failed or made several commits, the lines cannot be paired with the runs.
  const paired = printed.length === loud.length && (!open || (mayHideCommits && !NOTHING_MADE.test(text)));
  const wentAstray = /\b(?:cd|pushd): .*: (?:No such file|Not a directory|Permission denied)/.test(text.slice(0, 4000));
  const commits = printed.map((line, index) => {
    const { action, dir } = (paired ? loud[index] : undefined) ?? commonTo(loud);
    return slot.derive(commitOf(line, callId, action, wentAstray ? undefined : dir));
  });
  noteRepos(
    commits.flatMap(({ repo }) => repo ?? []),
    slot,
    lane,
  );

  if (open || printed.length < runs.length) noteUnnamed(runs, callId, text, slot);
  const unconfirmed = printed.length < loud.length && mayHideCommits && !NOTHING_MADE.test(text);
  if (unconfirmed || runs.some(({ silent }) => silent) || UNNAMED.test(text)) lane.losses.add('commits');
}

/** Only the repository can tell whether these runs made commits, and which. */
export function noteUnnamed(runs: CommitRun[], callId: string | undefined, text: string, slot: Slot): void {
  if (runs.length === 0 || (runs.length === 1 && NOTHING_MADE.test(text))) return;
  slot.notes.unnamedCommits = {
    callId,
    runs: runs.map(({ action, dir, subject, prints }) => {
      const several = prints === 'any' || action === 'rebase' || (action === 'commit' && prints === 'none');
      return { action, repo: dir, subject, several: several || undefined };
    }),
  };
}

function commonTo(runs: CommitRun[]): Pick<CommitRun, 'action' | 'dir'> {
  const [first] = runs;
  return {
    action: first && runs.every(({ action }) => action === first.action) ? first.action : 'commit',
    dir: runs.every(({ dir }) => dir === first?.dir) ? first?.dir : undefined,
  };
}

function commitOf(line: RegExpExecArray, callId: string, action: Vcs['action'], repo: string | undefined): Body<Vcs> {
  const [whole, branch, hash = '', subject = ''] = line;
  return {
    type: 'vcs',
    action: action === 'commit' && endsMerge(subject, line.input, line.index + whole.length) ? 'merge' : action,
    status: 'completed',
    evidence: 'parsed_output',
    callId,
    repo,
    ...(hash.length >= 40 ? { commit: hash } : { commitPrefix: hash }),
    subject,
    branch: branch === 'detached HEAD' ? undefined : branch,
  };
}

/** `git commit` also ends a merge that had conflicts. Git then offers this subject, and counts no changed files. */
const endsMerge = (subject: string, text: string, end: number): boolean =>
  /^Merge (?:branch|branches|remote-tracking branch|tag|commit) '/.test(subject) &&
  !/^(?:\r?\n .*)*?\r?\n \d+ files? changed/.test(text.slice(end, end + 1000));

/** Lists the repositories that are new. The header cannot wait for them, so they go in a `session_info`. */
export function noteRepos(paths: string[], slot: Slot, lane: LaneState): void {
  const repos: Repo[] = [];
  for (const path of paths) {
    if (!lane.repos.has(pathKey(path))) repos.push({ path });
    lane.repos.add(pathKey(path));
  }
  if (repos.length > 0) slot.listRepos(repos);
}

/** What Kimi tells an exploring subagent of its repository, ahead of its first task. */
export function noteGitContext(task: string, lane: LaneState): void {
  if (!lane.header || !task.startsWith('<git-context>\nWorking directory: ')) return;
  const block = task.slice(0, Math.max(0, task.indexOf('\n</git-context>')));
  const path = asAbsolutePath(fieldIn(block, 'Working directory'));
  if (path === undefined) return;
  // Kimi has taken any credentials out of the remote.
  lane.header.repos = [{ path, remote: fieldIn(block, 'Remote'), branch: fieldIn(block, 'Branch') }];
  lane.repos.add(pathKey(path));
}
