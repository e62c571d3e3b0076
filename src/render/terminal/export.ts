import type { Loss } from '../../asr/model.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import type { ExportReport } from '../../ops/export/report.js';
import { oneLine, shortPath, type Printout, type Screen } from './printout.js';
import { wrapped } from './table.js';

type Wording = Partial<Record<Loss, string>>;

/** Of the other losses, redactions have their own row, subagents their notices in JSON, and `accounting_joins` only moves figures. */
const UNRECORDED: Wording = {
  request_projection: 'the exact requests to the model',
  model: 'the model of some requests',
  usage: 'the tokens of some requests',
  approvals: 'who allowed some calls',
  copies: "where a fork's own history begins",
  compaction_extent: 'which messages a summary replaced',
  tools: 'the list of tools',
  exit_codes: 'some exit codes',
  file_changes: 'what commands did to files',
  commits: 'the IDs of some commits',
};
const ABSENT: Wording = {
  tool_output: 'some long outputs',
  media: 'some images or other media',
  attachments: 'some attached files',
  plans: 'some plans',
  file_history: 'some copies of edited files',
};

function lossesText(losses: ExportReport['losses'], wording: Wording, lead: string): string[] {
  const found = Object.entries(wording).flatMap(([loss, words]) => (losses[loss as Loss] ? words : []));
  return found.length > 0 ? [`${lead} ${found.join('; ')}`] : [];
}

export function exportText(
  report: ExportReport,
  seconds: number,
  { paintMessage, columns = Infinity }: Screen,
): Printout {
  const some = (count: number, noun: string, rest = ''): string[] =>
    count > 0 ? [`${plural(count, noun)}${rest}`] : [];
  const counted = (counts: Record<string, number | undefined>): string =>
    Object.entries(counts)
      .map(([name, count = 0]) => `${oneLine(name)} ${groupDigits(count)}`)
      .join(', ');
  const { errors, streams, unchanged, redactions } = report;
  const redacted = [
    ...some(redactions, 'place', ` (${counted(report.redactionsByKind)})`).map((places) => `secrets in ${places}`),
    ...some(report.signatures, 'provider signature'),
  ];
  const rows: Record<string, string[]> = {
    Archive: [
      report.verbatim ? 'verbatim' : 'redacted',
      `profile ${report.profile}`,
      ...some(report.excluded, 'session', ' kept out by exclude'),
    ],
    Journals: [
      `${groupDigits(streams - unchanged)} converted`,
      `${groupDigits(unchanged)} unchanged`,
      ...some(report.superseded, 'earlier version', ' kept'),
      ...some(report.refreshed, 'archived one', ' converted again'),
    ],
    Records: [
      `${groupDigits(report.records)} in all`,
      plural(report.gaps, 'damaged line'),
      ...some(report.uncommittedBytes, 'byte', ' of unfinished last lines'),
    ],
    Redacted: report.verbatim ? [] : redacted.length > 0 ? redacted : ['no known secret found'],
    Unknown: lossesText(report.losses, UNRECORDED, 'Kimi did not record'),
    Missing: lossesText(report.losses, ABSENT, 'the sessions name, but do not hold,'),
    Problems: [
      ...some(errors, 'error'),
      ...some(report.warnings, 'warning'),
      ...some(report.unidentifiedSources, 'journal', ' outside any session'),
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
    for (const [at, line] of (values.length > 0 ? wrapped(values.join(', '), columns - 11) : []).entries())
      messages.push(`  ${paintMessage('dim', (at === 0 ? label : '').padEnd(9))}${line}`);
  return { messages };
}
