import { plural } from '../../base/diagnostics.js';
import type { Paint } from '../../base/style.js';
import type { RestoredSession } from '../../ops/restore/account.js';
import type { RestoreReport } from '../../ops/restore/restore.js';
import { oneLine, shortPath, type Printout, type Screen } from './printout.js';

export const restoreText = ({ sessions }: RestoreReport, { paint }: Screen): Printout => ({
  data: sessions.flatMap((session) => sessionLines(session, paint)),
});

function sessionLines(session: RestoredSession, paint: Paint): string[] {
  const { id, written, identical, ahead, replacedIn, exact, redactions, leftOut, resume, obstacles, movedTo } = session;
  const files =
    written === 0 && ahead > 0
      ? `${movedTo === null ? 'left alone' : 'no file restored'}, because the home has gone on since the export`
      : [
          `${plural(written, 'file')} written`,
          ...(identical > 0 ? [`${identical} already there`] : []),
          ...(ahead > 0 ? [`${ahead} left alone as later`] : []),
          ...(exact ? ['byte for byte'] : []),
        ].join(', ');
  const lines = [`${paint('green', '✓')} ${oneLine(id)}: ${files}`];
  if (movedTo !== null) lines.push(`  Project:  now ${oneLine(movedTo)}`);
  if (replacedIn !== null) lines.push(`  Replaced: the earlier files are in ${shortPath(replacedIn)}`);
  if (redactions > 0) lines.push(`  Redacted: secrets in ${plural(redactions, 'place')}, now markers`);
  if (leftOut.length > 0) lines.push(`  Left out: ${leftOut.join('; ')}`);
  for (const obstacle of obstacles) lines.push(`  ${paint('yellow', 'First:')}    ${oneLine(obstacle)}`);
  lines.push(`  Resume:   ${oneLine(resume)}`);
  return lines;
}
