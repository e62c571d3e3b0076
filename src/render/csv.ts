import { printable } from '../base/printable.js';
import type { UsageReport, UsageRow } from '../query/usage/usage.js';
import { isUsageUnknown } from '../session/tokens.js';

const UNKNOWN_TOKENS = { inputTokens: null, cacheReadTokens: null, cacheWriteTokens: null, outputTokens: null };

const KEY = 'key:';

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe precedes it. */
function cell(value: unknown): string {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  const text = printable(Array.isArray(value) ? value.join(' ') : typeof value === 'string' ? value : '');
  const inert = text.replace(/^(?=\s*[=+\-@＝＋－＠]|[\t\n])/, "'");
  return /[",;\n\t]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** One line per row and none for the totals, so that a column's sum is right. Unknown values are empty. */
export function usageCsv({ by, groupings, rows, totals }: UsageReport): string {
  const flatten = (row: UsageRow): Record<string, unknown> => {
    const { key: _key, keys, inherited, reportedCost: _reported, ...fields } = row;
    const { agentName, undone, status, appJob, limitHits, window, ...rest } = fields;
    return {
      ...Object.fromEntries(groupings.map((grouping) => [`${KEY}${grouping}`, keys[grouping]])),
      ...rest,
      ...(isUsageUnknown(row) && UNKNOWN_TOKENS),
      inheritedInputTokens: inherited.inputTokens,
      inheritedOutputTokens: inherited.outputTokens,
      // Later columns go last, so that the earlier ones keep their places.
      ...(agentName !== undefined && by !== 'agent-name' && { agentName }),
      ...(undone !== undefined && { undone, status }),
      ...(appJob !== undefined && { appJob }),
      ...(groupings.includes('window') && { windowStart: window?.start, windowEnd: window?.end }),
      limitHits,
    };
  };
  const { incomplete: _incomplete, mayHoldUnmarkedCopies: _copies, unpricedModels: _models, ...figures } = totals;
  // A label that a grouping has already would give two columns of one name.
  const columns = Object.keys(flatten(rows[0] ?? { key: '', keys: {}, ...figures })).filter(
    (column) => !groupings.some((name) => name === column),
  );
  const lines = [
    columns.map((column) => column.replace(KEY, '')),
    ...rows.map(flatten).map((row) => columns.map((column) => row[column])),
  ];
  return lines.map((line) => `${line.map(cell).join(',')}\n`).join('');
}
