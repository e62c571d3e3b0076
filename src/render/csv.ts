import { printable } from '../base/printable.js';
import type { UsageReport, UsageRow } from '../query/usage/usage.js';
import { isUsageUnknown } from '../session/tokens.js';

const UNKNOWN_TOKENS = { inputTokens: null, cacheReadTokens: null, cacheWriteTokens: null, outputTokens: null };

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe precedes it. */
function cell(value: unknown): string {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  const text = printable(Array.isArray(value) ? value.join(' ') : typeof value === 'string' ? value : '');
  const inert = text.replace(/^(?=\s*[=+\-@＝＋－＠]|[\t\n])/, "'");
  return /[",;\n\t]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** One line per row and none for the totals, so that a column's sum is right. Unknown values are empty. */
export function usageCsv({ by, rows, totals }: UsageReport): string {
  const flatten = (row: UsageRow): Record<string, unknown> => {
    const { inherited, agentName, undone, reportedCost: _reported, ...rest } = row;
    return {
      ...rest,
      ...(isUsageUnknown(row) && UNKNOWN_TOKENS),
      inheritedInputTokens: inherited.inputTokens,
      inheritedOutputTokens: inherited.outputTokens,
      // Later columns go last, so that the earlier ones keep their places.
      ...(agentName !== undefined && by !== 'agent-name' && { agentName }),
      ...(undone !== undefined && { undone }),
    };
  };
  const { incomplete: _incomplete, mayHoldUnmarkedCopies: _copies, unpricedModels: _models, ...figures } = totals;
  const columns = Object.keys(flatten(rows[0] ?? { key: '', ...figures }));
  const lines = [columns.with(0, by), ...rows.map(flatten).map((row) => columns.map((column) => row[column]))];
  return lines.map((line) => `${line.map(cell).join(',')}\n`).join('');
}
