import { groupBy } from '../../base/collections.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { Limit } from '../../query/usage/limits.js';
import type { UsageReport } from '../../query/usage/usage.js';
import { oneLine, type Printout, type Screen } from './printout.js';
import { shortIds } from './short-forms.js';
import { tableLines, wrapped, type Column } from './table.js';
import { usageTable } from './usage-table.js';

export async function usageText(report: UsageReport, screen: Screen): Promise<Printout> {
  const { paint, columns } = screen;
  const sentences = (all: string[]): string[] => all.flatMap((sentence) => wrapped(sentence, columns));
  const after = [
    ...sentences(report.notes).map((line) => paint('yellow', line)),
    ...sentences(remarksOn(report)).map((line) => paint('dim', line)),
  ];
  const blocks = [await usageTable(report, screen), await limitLines(report.limits, screen), after];
  return {
    data: blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? ['', ...block] : block)),
    messages: report.rows.length === 0 ? ['No request matches the selection.'] : [],
  };
}

function remarksOn({ moreRows, totals }: UsageReport): string[] {
  const { inherited, unpricedModels, pricedCost, reportedCost } = totals;
  const reported = Object.entries(reportedCost ?? {}).map(([currency, amount]) => `${amount} ${oneLine(currency)}`);
  return [
    moreRows > 0 && `The total includes ${plural(moreRows, 'more row')}, which --limit left out.`,
    inherited.requests > 0 &&
      `Inherited by forks, not counted again: ${groupDigits(inherited.inputTokens)} input and ${groupDigits(inherited.outputTokens)} output tokens.`,
    reportedCost && `Cost as the agents reported it: ${reported.join(' and ')}.`,
    pricedCost !== null &&
      (reportedCost
        ? 'The Cost column has reported dollars where there are any, else an estimate at list prices.'
        : 'Cost is an estimate at list prices, for the requested model unless the one that answered is recorded.'),
    unpricedModels.length > 0 &&
      `Cost unknown for ${oneLine(unpricedModels.join(', '))}: no price. --prices can give one.`,
  ].filter((remark) => typeof remark === 'string');
}

const MOST_TURNS = 10;

/** A row for each turn that hit a limit, since retries hit it again and again. */
async function limitLines(limits: Limit[], screen: Screen): Promise<string[]> {
  if (limits.length === 0) return [];
  const [clock, short] = [new Clock(screen.timezone), shortIds(limits.map(({ sessionId }) => sessionId))];
  const turns = [...groupBy(limits, ({ turn, ref }) => turn ?? ref)].map(([ref, hits]) => ({
    ...(hits[0] as Limit),
    ref,
    hits: hits.length,
  }));
  const columns: Column<(typeof turns)[number]>[] = [
    { title: 'When', cell: ({ at }) => (at === null ? '—' : clock.reading(Date.parse(at))) },
    { title: 'Hits', cell: ({ hits }) => String(hits), right: true },
    { title: 'Turn', cell: ({ ref, sessionId }) => short(sessionId) + ref.slice(sessionId.length), cut: 'start' },
    { title: 'Prompt', cell: ({ prompt, title }) => prompt ?? title ?? '—', cut: 'end' },
    {
      title: 'Model and error',
      cell: ({ model, message }) => [model, message].filter(Boolean).join(': '),
      below: true,
    },
  ];
  const part = turns.length > MOST_TURNS ? `, in ${groupDigits(turns.length)} turns. The latest (--json has all)` : '';
  return [
    screen.paint('yellow', `${plural(limits.length, 'request')} hit a rate or quota limit${part}:`),
    ...(await tableLines(columns, turns.slice(-MOST_TURNS), screen)),
  ];
}
