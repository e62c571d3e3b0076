import { groupDigits, plural } from '../../base/diagnostics.js';
import type { VerifyReport } from '../../ops/verify/verify.js';
import { oneLine, placeOf, type Printout, type Screen } from './printout.js';

export function verifyText(report: VerifyReport, { paint }: Screen): Printout {
  const { ok, complete, summary, lanes, files, notExported, forgotten, excluded } = report;
  const data: string[] = [];
  for (const { sessionId, agentId, path, difference } of [...lanes, ...files]) {
    if (!difference) continue;
    data.push(
      `${paint('red', 'differs')} ${oneLine(`${sessionId}/${agentId ?? path}`)}`,
      `  ${placeOf(difference.file, difference.line)}: ${oneLine(difference.message)}`,
    );
  }
  const some = (count: number, text: string): string[] => (count > 0 ? [text] : []);
  const filesBehind = files.filter(({ status }) => status === 'behind').length;
  const parts = [
    `${plural(summary.same, 'journal')} the same`,
    ...some(summary.differs, `${groupDigits(summary.differs)} different`),
    ...some(summary.behind, `${groupDigits(summary.behind)} behind the journal`),
    ...some(summary.gone, `${groupDigits(summary.gone)} only in the archive`),
    ...some(summary.filesDiffering, `${plural(summary.filesDiffering, 'other file')} different`),
    ...some(filesBehind, `${plural(filesBehind, 'other file')} behind`),
    ...some(notExported.length, `${plural(notExported.length, 'session')} not exported`),
    ...some(forgotten.length, `${plural(forgotten.length, 'session')} forgotten`),
    ...some(excluded.length, `${plural(excluded.length, 'session')} kept out by exclude`),
  ];
  const sign = complete ? paint('green', '✓') : ok ? paint('yellow', '!') : paint('red', '✗');
  data.push(
    `${sign} ${parts.join(', ')}`,
    `  ${plural(summary.lines - summary.redactedLines, 'line')} identical, ${groupDigits(summary.redactedLines)} the same apart from redactions`,
    ...some(summary.behind + filesBehind + notExported.length, '  Export again to catch up.'),
  );
  return { data };
}
