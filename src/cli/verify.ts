import type { Command } from 'commander';
import { groupDigits, plural } from '../base/diagnostics.js';
import { verifyBundle, type VerifyReport } from '../index.js';
import { optionsOf, withJobs, withSelection, type SelectionFlags } from './options.js';
import { finish, oneLine, paint, placeOf, print } from './output.js';
import { bundleOr, withSettings } from './settings.js';

export function verifyCommand(program: Command): void {
  const command = program
    .command('verify')
    .summary('compare a bundle with the native files')
    .description('Compare a bundle with the native files, line by line, and name the first difference in each lane.')
    .argument('[bundle]', 'default: `archive` in the settings')
    .argument('[source...]', 'what the bundle was exported from (default: the Kimi Code home)');
  withSelection(withJobs(withSettings(command))).action(
    async (bundle: string | undefined, named: string[], flags: SelectionFlags) => {
      const sources = named.length > 0 ? named : flags.settings.sources;
      const report = await verifyBundle({ ...optionsOf(flags), bundle: bundleOr(bundle, flags.settings), sources });
      if (!report.ok) process.exitCode = 1;
      await finish(report, flags, describe);
    },
  );
}

function describe({ ok, summary, lanes, files, notExported }: VerifyReport): void {
  for (const { sessionId, agentId, path, difference } of [...lanes, ...files]) {
    if (!difference) continue;
    print(
      `${paint('red', 'differs')} ${oneLine(`${sessionId}/${agentId ?? path}`)}`,
      `  ${placeOf(difference.file, difference.line)}: ${oneLine(difference.message)}`,
    );
  }
  const some = (count: number, text: string): string[] => (count > 0 ? [text] : []);
  const filesBehind = files.filter(({ status }) => status === 'behind').length;
  const parts = [
    `${plural(summary.same, 'lane')} the same`,
    ...some(summary.differs, `${groupDigits(summary.differs)} different`),
    ...some(summary.behind, `${groupDigits(summary.behind)} behind the journal`),
    ...some(summary.gone, `${groupDigits(summary.gone)} only in the bundle`),
    ...some(summary.filesDiffering, `${plural(summary.filesDiffering, 'other file')} different`),
    ...some(filesBehind, `${plural(filesBehind, 'other file')} behind`),
    ...some(notExported.length, `${plural(notExported.length, 'session')} not exported`),
  ];
  print(
    `${ok ? paint('green', '✓') : paint('red', '✗')} ${parts.join(', ')}`,
    `  ${plural(summary.lines - summary.redactedLines, 'line')} identical, ${groupDigits(summary.redactedLines)} the same apart from redactions`,
    ...some(summary.behind + filesBehind + notExported.length, '  Export again to catch up.'),
  );
}
