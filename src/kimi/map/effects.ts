// What a joined `Edit`, `Write` or `Bash` did.
import type { FileChange, ToolResult, Vcs } from '../../asr/model.js';
import type { OpenCall } from './calls.js';
import type { Body } from './slot.js';

type Status = ToolResult['status'];

/** Kimi flags these as errors, though it does not know whether the tool had done its work. */
const CUT_SHORT = /^(?:Tool execution was interrupted|The user manually interrupted)/;

export function fileChangeOf(
  { id, name, args, path }: OpenCall,
  result: Status,
  text: string,
): Body<FileChange> | undefined {
  if (path === undefined || (name !== 'Edit' && name !== 'Write')) return undefined;
  const status = result === 'completed' ? 'applied' : CUT_SHORT.test(text) ? 'unknown' : result;
  const { old_string: oldText, new_string: newText, content } = args;
  if (name === 'Edit') {
    const edits = typeof oldText === 'string' && typeof newText === 'string' ? [{ oldText, newText }] : undefined;
    return { type: 'file_change', path, op: 'modify', status, callId: id, edits };
  }
  // `Write` does not say whether the file existed, and an append does not hold all of it.
  const after =
    status === 'applied' && args.mode !== 'append' && typeof content === 'string' ? { text: content } : undefined;
  return { type: 'file_change', path, op: 'unknown', status, callId: id, after };
}

export function execOf({ name, args, cwd }: OpenCall, status: Status, text: string): ToolResult['exec'] {
  if (name !== 'Bash' || typeof args.command !== 'string') return undefined;
  return { command: args.command, cwd, exitCode: exitCodeOf(status, text, args.run_in_background === true) };
}

const FAILED =
  /Command failed with exit code: (-?\d{1,10})\.(?: Output is truncated[^\n]*)?\s*(?:\[Full output saved\]\s*)?(?:task_id: [^]*)?$/;

/** Kimi reports success only for exit code 0, or for a command that it moved to the background. */
function exitCodeOf(status: Status, text: string, background: boolean): number | undefined {
  if (status === 'completed')
    return background || /^task_id: [^]*?^status: /m.test(text.slice(0, 4000)) || text.startsWith('task_id:')
      ? undefined
      : 0;
  const code = status === 'failed' ? FAILED.exec(text.slice(-1500))?.[1] : undefined;
  return code === undefined ? undefined : Number(code);
}

const GIT_COMMIT =
  /(?:^|[;&|(\n])[ \t]*(?:\w+=\S* +)*git(?: +-[Cc] +\S+| +--[\w-]+(?:=\S+)?)* +commit(?![\w-])([^;&|\n]*)/g;
const QUIET = / (?:--quiet|-[anvs]*q)/;
const COMMIT_LINE = /^\[(detached HEAD|\S+)(?: \(root-commit\))? ([0-9a-f]{7,40}|[0-9a-f]{64})\] (.*)$/gm;

/** Commits that the command ran and Git confirmed. A mention of one, as in `git log`, is neither. */
export function commitsOf({ id, name, args }: OpenCall, text: string): Body<Vcs>[] {
  if (name !== 'Bash' || typeof args.command !== 'string' || !args.command.includes('commit')) return [];
  const runs = [...args.command.replace(/"[^"]*"|'[^']*'/g, 'quoted').matchAll(GIT_COMMIT)];
  const amends = runs.flatMap(([, flags = '']) => (QUIET.test(flags) ? [] : flags.includes('--amend')));
  const printed = [...text.matchAll(COMMIT_LINE)].slice(0, amends.length);
  // If one of the runs failed, the lines cannot be paired with them.
  const isAmend = (index: number): boolean =>
    printed.length === amends.length ? amends[index] === true : amends.every(Boolean);
  return printed.map(([, branch, hash = '', subject = ''], index) => ({
    type: 'vcs',
    action: isAmend(index) ? 'amend' : 'commit',
    status: 'completed',
    evidence: 'parsed_output',
    callId: id,
    ...(hash.length >= 40 ? { commit: hash } : { commitPrefix: hash }),
    subject,
    branch: branch === 'detached HEAD' ? undefined : branch,
  }));
}
