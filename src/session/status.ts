// The one status of a turn, a call or a subagent's run.
import type { Ending, Outcome, ToolCall, ToolResult } from '../asr/model.js';

export type Status = Outcome | 'undone';

/** An undo takes back the conversation only, so what had happened is kept beside it. */
export const statusOf = ({ outcome, undone }: { outcome: Outcome; undone?: boolean }): Status =>
  undone ? 'undone' : outcome;

export interface CallFacts {
  call?: ToolCall;
  result?: ToolResult;
  /** Its ID repeats, and no result is certain to be its own. */
  ambiguous?: boolean;
  approvals: readonly { decision: string }[];
  /** `exitCode` and `ending` tell of a task that the call left in the background. */
  exitCode?: number;
  ending?: Outcome;
}

const RESULT_OUTCOMES = new Map<string, Outcome>([
  ['completed', 'completed'],
  ['failed', 'failed'],
  ['denied', 'rejected'],
  ['cancelled', 'cancelled'],
  ['interrupted', 'cancelled'],
]);

export const exitCodeOf = ({ result, exitCode }: Pick<CallFacts, 'result' | 'exitCode'>): number | undefined =>
  result?.exec?.exitCode ?? result?.local?.answers?.exitCode ?? exitCode;

/** `turn` is the outcome of the call's turn, which speaks for a call that has no result. */
export function callOutcome(facts: CallFacts, turn: Outcome | undefined): Outcome {
  const { call, result, ambiguous, approvals, ending } = facts;
  const decision = approvals.at(-1)?.decision;
  if (call?.local?.unpaired) return 'unknown';
  if (result?.local?.callOutcome) return result.local.callOutcome;
  if (decision === 'denied' && result?.status !== 'completed') return 'rejected';
  if (decision === 'cancelled' && result?.status !== 'completed') return 'cancelled';
  if (!result)
    return ambiguous || turn === 'unknown' || turn === 'completed'
      ? 'unknown'
      : turn === 'cancelled'
        ? turn
        : 'unfinished';

  const code = exitCodeOf(facts);
  // That a task started is no success.
  if (result.local?.taskId !== undefined)
    return code === undefined ? (ending ?? 'unknown') : code ? 'failed' : 'completed';
  // A status of a later version of the format is neither success nor failure.
  const stated = RESULT_OUTCOMES.get(result.status) ?? 'unknown';
  const ofAgents = result.local?.endings?.filter(isOfOwnAgent) ?? [];
  const worst = WORST_FIRST.find((outcome) => ofAgents.some((agent) => agent.outcome === outcome));
  return worst ?? (stated === 'completed' && code ? 'failed' : stated);
}

const WORST_FIRST: Outcome[] = ['failed', 'cancelled', 'unfinished'];

/** A result can also report on a task that another call started. */
export const isOfOwnAgent = ({ callId }: Ending): boolean => callId === undefined;
