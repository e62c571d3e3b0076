// All that the usage page shows, from one reading of the sessions.
import type { Diagnostic } from '../../base/diagnostics.js';
import { realPath } from '../../base/paths.js';
import { withCatalog } from '../../catalog/catalog.js';
import type { Finding } from '../../session/explain/findings.js';
import { explainAll } from '../explain/explain.js';
import { checkOptions, readSpending, tabulate, type UsageOptions, type UsageReport, type UsageRow } from './usage.js';

export interface OverviewOptions extends Omit<UsageOptions, 'by' | 'sort'> {
  /** How many of the costliest sessions to explain. The default is 10, and 0 is all. */
  limit?: number;
  /** The file that the caller means to write. One inside a home or bundle that is read is refused. */
  output?: string;
}

export interface UsageOverview {
  /** What the rows go by: the finest that suits the time which they cover. */
  period: 'hour' | 'day' | 'month';
  byModel: UsageRow[];
  byProject: UsageRow[];
  /** The report by window, which also has the totals, the limit hits and the caveats. */
  windows: UsageReport;
  /** The sessions with the most tokens, or with the highest cost if every request has a price. */
  sessions: (UsageRow & { findings: Finding[] })[];
  diagnostics: Diagnostic[];
}

const DAY = 86_400_000;

export const usageOverview = ({ limit = 10, output, ...options }: OverviewOptions = {}): Promise<UsageOverview> =>
  withCatalog(options, async (catalog) => {
    checkOptions({ ...options, limit });
    if (output !== undefined) catalog.sources.refuseOutput(realPath(output), 'file');
    const spending = await readSpending(catalog, options, ['window', 'project', 'session']);
    const windows = tabulate(spending, ['window']);
    const starts = windows.rows.flatMap(({ window }) => (window ? Date.parse(window.start) : []));
    const days = ((starts.at(-1) ?? 0) - (starts[0] ?? 0)) / DAY;
    const period = days < 3 ? 'hour' : days < 400 ? 'day' : 'month';

    const sort = windows.totals.cost === null ? 'tokens' : 'cost';
    const { rows } = tabulate({ ...spending, options: { ...options, sort, limit } }, ['session']);
    const costliest = rows.filter(({ requests, inputTokens }) => requests + inputTokens > 0);
    const sources = catalog.select().filter(({ id }) => costliest.some(({ key }) => key === id));
    const explained = await explainAll(catalog, sources, { models: options.models }, options);
    const findings = new Map(explained.map((each) => [each.summary.id, each.findings]));
    return {
      period,
      byModel: tabulate(spending, [period, 'model']).rows,
      byProject: tabulate(spending, [period, 'project']).rows,
      windows,
      sessions: costliest.map((row) => ({ ...row, findings: findings.get(row.key) ?? [] })),
      diagnostics: spending.diagnostics,
    };
  });
