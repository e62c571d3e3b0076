// Reads Kimi's own wording in a tool's output: that it was cut, where the rest is, and how the call or a subagent ended.
// Such notices stand at the start or the end, and most belong to one tool. The same words anywhere else are just output.

const HEAD = 2000;
const TAIL = 2500;

/** Kimi appends this to the result of a call that the model keeps repeating. */
export function withoutReminder(text: string): string {
  const at = text.endsWith('</system-reminder>') ? text.lastIndexOf('\n\n<system-reminder>') : -1;
  return at < 0 ? text : text.slice(0, at);
}

/** The value of the first line of the form `name: value`. */
export const fieldIn = (text: string, name: string): string | undefined =>
  new RegExp(`^${name}: (.+)$`, 'm').exec(text)?.[1];

const SPILLED = /^Tool output exceeded \d+ characters(?:;| and could not be saved)/;
const LINES_SHORTENED = /\n\[Per-line truncation occurred; .*\noutput_path: (.+)\nnext_step: /;
const SHORTENED = /Output is truncated to fit in the message\.\s*(?:\[Full output saved\]\n[^]*)?$/;
/** With the two notices above, this marks each place where something was left out. */
const MARKER = '[...truncated]';

export const isSpilled = (text: string): boolean => SPILLED.test(text);

/** What any tool's output can say of itself. */
function isShortened(text: string): boolean {
  if (isSpilled(text)) return true;
  const tail = text.slice(-TAIL);
  return tail.includes('truncat') && (SHORTENED.test(tail) || LINES_SHORTENED.test(tail)) && text.includes(MARKER);
}

const READ_LIMIT = /Max \d+ (?:lines|bytes) reached\.|Character limit reached\.|\btruncated\b/i;
const SEARCH_LIMIT = new RegExp(
  `^(?:${[
    String.raw`Results truncated to \d+ lines \(total: `,
    String.raw`\[(?:stdout|stderr|Output) truncated at \d+ bytes`,
    String.raw`\[Truncated at \d+ matches`,
    String.raw`Only the first \d+ matches are returned\.$`,
    String.raw`Continue with the same search arguments and offset=\d+\.$`,
    String.raw`(?:Grep|Glob) timed out after [\d.]+s; partial results returned`,
  ].join('|')})`,
  'm',
);
const MCP_LIMIT =
  /\n\n\[Output truncated: exceeded \d+ character limit\. |\[(?:MCP content dropped: |(?:image|audio|video)_url dropped: ~)/;

/** What `TaskOutput` and `WaitFor` say of a task, without what the task printed. */
export const taskReportIn = (text: string): string => text.slice(0, 4 * HEAD).split('\n[output]\n', 1)[0] as string;

// A search prints paths, so no line of its own begins like a notice.
const searchIsCut = (text: string): boolean =>
  SEARCH_LIMIT.test(text.slice(0, HEAD)) || (text.length > HEAD && SEARCH_LIMIT.test(text.slice(-TAIL)));
const taskIsCut = (text: string): boolean => fieldIn(taskReportIn(text), 'output_truncated') === 'true';

const TOOL_NOTICES = new Map<string, (text: string) => boolean>([
  // Before results had a `note`, it was the last line.
  ['Read', (text) => text.endsWith('</system>') && READ_LIMIT.test(/^<system>.*$/.exec(lastLine(text))?.[0] ?? '')],
  ['Grep', searchIsCut],
  ['Glob', searchIsCut],
  ['TaskOutput', taskIsCut],
  ['WaitFor', taskIsCut],
  ['CronList', (text) => /^prompt: .*…\(truncated\)"?$/m.test(text)],
  ['Agent', (text) => /^subagent error: .*… \[truncated\]$/m.test(text.slice(0, 4 * HEAD))],
]);

const lastLine = (text: string): string => text.slice(text.lastIndexOf('\n') + 1);

export const isMcpTool = (name: string | undefined): boolean => name?.startsWith('mcp__') === true;

/** `name` is unknown for a result that joins no call, and then the notices of `Read` and the searches count. */
export function isCut(name: string | undefined, text: string, note = ''): boolean {
  if (isShortened(text) || READ_LIMIT.test(note)) return true;
  if (isMcpTool(name)) return MCP_LIMIT.test(text);
  return (name === undefined ? ['Read', 'Grep'] : [name]).some((tool) => TOOL_NOTICES.get(tool)?.(text));
}

/** Where a cut output says that all of it was saved. */
export function savedOutputOf(text: string): string | undefined {
  if (isSpilled(text)) return fieldIn(text.slice(0, HEAD).split('\n\n', 1)[0] as string, 'output_path');
  const tail = text.slice(-TAIL);
  return (LINES_SHORTENED.exec(tail) ?? /\n\[Full output saved\]\ntask_id: .*\noutput_path: (.+)/.exec(tail))?.[1];
}

import type { Ending, Outcome, ToolResult } from '../../asr/model.js';

/** Kimi flags all trouble alike, so only its wording tells the outcomes apart. */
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

/** A task that still runs has no outcome. */
export const taskOutcomeOf = (status: unknown): Outcome | undefined => TASK_OUTCOMES.get(status);

export interface AgentReport extends Partial<Ending> {
  agentId: string;
  /** It is set if the subagent goes on in the background. */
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
