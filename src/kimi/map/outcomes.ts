// How calls, subagents and background tasks ended. Kimi flags all trouble alike, so only its wording tells.
import type { Ending, Outcome, ToolResult } from '../../asr/model.js';
import { fieldIn } from './output.js';

const HEAD = 2000;

const ERROR_WORDINGS: [RegExp, Outcome][] = [
  [/^Tool "[^"]*" was not run because the user rejected/, 'rejected'],
  [/^(?:Tool "[^"]*" was denied by permission|Blocked by PreToolUse hook)/, 'blocked'],
  [/^Tool "[^"]*" was (?:aborted|not run because the approval request was cancelled)/, 'cancelled'],
  [/^(?:The user manually interrupted|Aborted before command started|Tool skipped because a previous)/, 'cancelled'],
  [/^Tool execution was interrupted before its result was recorded/, 'unfinished'],
];

/** Kimi flags only some of these as errors. */
const PLAN_WORDINGS: [RegExp, Outcome][] = [
  [/^(?:User rejected the plan|Plan rejected by user|User requested revisions)\./, 'rejected'],
  [/^Plan approval dismissed\./, 'cancelled'],
];

/** What a result's text adds to its status, if anything. */
export function callOutcomeOf(
  tool: string | undefined,
  status: ToolResult['status'],
  text: string,
): Outcome | undefined {
  const matching = (wordings: [RegExp, Outcome][]): Outcome | undefined =>
    wordings.find(([wording]) => wording.test(text))?.[1];
  const ofPlan = tool === 'ExitPlanMode' ? matching(PLAN_WORDINGS) : undefined;
  if (ofPlan || status !== 'failed') return ofPlan;
  return /(?:^|\n)Interrupted by user\.?\s*$/.test(text.slice(-40)) ? 'cancelled' : matching(ERROR_WORDINGS);
}

const TASK_OUTCOMES = new Map<unknown, Outcome>([
  ['completed', 'completed'],
  ['failed', 'failed'],
  ['timed_out', 'failed'],
  ['killed', 'cancelled'],
  ['aborted', 'cancelled'],
  ['cancelled', 'cancelled'],
  ['lost', 'unfinished'],
]);

/** Nothing for one that still runs. */
export const taskOutcomeOf = (status: unknown): Outcome | undefined => TASK_OUTCOMES.get(status);

export interface AgentReport extends Partial<Ending> {
  agentId: string;
  /** Set if it goes on in the background. */
  taskId?: string;
}

/** What the result of `Agent` or `AgentSwarm` says of each child. Before 2.1 nothing else names them. */
export function agentReportsIn(text: string): AgentReport[] {
  const [, taskId, agentId] = /^(?:task_id: (.*)\nstatus: .*\n)?agent_id: (\S+)/.exec(text) ?? [];
  if (agentId !== undefined) {
    const [head = '', rest = ''] = text.slice(0, HEAD).split('\n\n', 2);
    const wasStopped =
      fieldIn(head, 'stop_reason') === 'cancelled' ||
      /^subagent error: (?:The subagent was stopped before it finished|The user manually interrupted)/.test(rest);
    return [{ agentId, taskId, outcome: wasStopped ? 'cancelled' : taskOutcomeOf(fieldIn(head, 'status')) }];
  }
  const members = text.startsWith('<') ? text.matchAll(/^<subagent [^>\n]*?agent_id="([^"]+)"([^>\n]*)/gm) : [];
  return Array.from(members, ([, member = '', rest = '']) => ({
    agentId: member,
    outcome: taskOutcomeOf(/ outcome="(\w+)"/.exec(rest)?.[1]),
  }));
}
