// The commands whose last run that came to an end failed.
import { asObject, asString } from '../base/json.js';
import type { ToolEntry } from './entry.js';

export interface FailingCommand {
  command: string;
  entry: ToolEntry;
}

export function failingCommands(tools: readonly ToolEntry[]): FailingCommand[] {
  const failing = new Map<string, FailingCommand>();
  for (const entry of inOrderOfEnding(tools.filter((tool) => !isCopyInChild(tool)))) {
    const { call, result, outcome } = entry;
    const input = call?.kind === 'execute' ? asObject(call.input) : undefined;
    const command = (result?.exec?.command ?? asString(input?.command))?.trim();
    if (!command || (outcome !== 'completed' && outcome !== 'failed')) continue;
    const keyOf = (run: string): string => JSON.stringify([run, asString(input?.cwd)]);
    for (const run of outcome === 'completed' ? succeededWith(command) : [command]) failing.delete(keyOf(run));
    if (outcome === 'failed') failing.set(keyOf(command), { command, entry });
  }
  return [...failing.values()];
}

/** A subagent that was forked opens with a copy of its caller's calls. */
const isCopyInChild = ({ inherited, frame, records: [{ inferenceId }] }: ToolEntry): boolean =>
  inherited && inferenceId === undefined && frame?.header?.parent?.kind === 'subagent';

/** Subagents run side by side, so the order of the page is not that of time. */
function inOrderOfEnding(tools: ToolEntry[]): ToolEntry[] {
  const endOf = ({ result, records }: ToolEntry): number => Date.parse((result ?? records[0]).ts ?? '');
  const isOneLane = tools.every(({ agentId }) => agentId === tools[0]?.agentId);
  return isOneLane || tools.some((entry) => Number.isNaN(endOf(entry)))
    ? tools
    : tools.toSorted((a, b) => endOf(a) - endOf(b));
}

const LONGEST_CHAIN = 20;

/** If `a && b` succeeded, so did `a` and `b`. After a `cd`, the same words are another command. */
function succeededWith(command: string): string[] {
  const bare = command.replace(/'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\d?>&\d/gs, ({ length }) => '_'.repeat(length));
  if (/[;\n(`#]|\|\||(?<!&)&(?!&)/.test(bare)) return [command];
  const links = [...bare.matchAll(/[^&]+/g)].slice(0, LONGEST_CHAIN);
  const firstCd = links.findIndex(([link]) => /^\s*(?:cd|pushd)\b/.test(link));
  const runs = (firstCd < 0 ? links : links.slice(0, firstCd + 1)).flatMap(({ index: start }, first) =>
    links.slice(first).map(({ index, 0: link }) => command.slice(start, index + link.length).trim()),
  );
  return [command, ...runs];
}
