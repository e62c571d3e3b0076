import { groupDigits, plural } from '../../base/diagnostics.js';
import type { ExportReport } from '../../query/reports.js';
import { oneLine, shortPath, type Printout, type Screen } from './printout.js';

export function exportText(report: ExportReport, seconds: number, { paintMessage }: Screen): Printout {
  const some = (count: number, noun: string, rest = ''): string[] =>
    count > 0 ? [`${plural(count, noun)}${rest}`] : [];
  const counted = (counts: Record<string, number | undefined>): string =>
    Object.entries(counts)
      .map(([name, count = 0]) => `${oneLine(name)} ${groupDigits(count)}`)
      .join(', ');
  const { errors, streams, unchanged, redactions } = report;
  const redacted = [
    ...some(redactions, 'secret', ` (${counted(report.redactionsByKind)})`),
    ...some(report.signatures, 'provider signature'),
  ];
  const rows: Record<string, string[]> = {
    Streams: [
      `${groupDigits(streams - unchanged)} written`,
      `${groupDigits(unchanged)} unchanged`,
      ...some(report.superseded, 'earlier one', ' superseded'),
      ...some(report.refreshed, 'kept one', ' refreshed'),
    ],
    Records: [
      `${groupDigits(report.records)} in the ${report.profile} profile`,
      plural(report.gaps, 'gap'),
      ...some(report.uncommittedBytes, 'uncommitted byte'),
    ],
    Redacted: report.verbatim ? ['nothing (--verbatim)'] : redacted.length > 0 ? redacted : ['no known secret found'],
    Losses: streams > 0 ? [`${counted(report.losses)} (streams that declare each)`] : [],
    Problems: [
      ...some(errors, 'error'),
      ...some(report.warnings, 'warning'),
      ...some(report.unidentifiedSources, 'unidentified source'),
    ],
  };
  const mark = errors > 0 ? paintMessage('red', '✗') : paintMessage('green', '✓');
  const { containers, containersInBundle = containers } = report;
  const besides =
    containersInBundle > containers ? `, which also keeps ${plural(containersInBundle - containers, 'other')}` : '';
  const messages = [
    `${mark} ${plural(containers, 'session')} in ${shortPath(report.bundle)}${besides} (${seconds.toFixed(1)} s)`,
  ];
  for (const [label, values] of Object.entries(rows))
    if (values.length > 0) messages.push(`  ${paintMessage('dim', label.padEnd(9))}${values.join(', ')}`);
  return { messages };
}
