import { groupBy } from '../../base/collections.js';
import { causeOf, plural, type Diagnostic, type Severity } from '../../base/diagnostics.js';
import { oneLine, placeOf, type Screen } from './printout.js';

const TONES = { error: 'red', warning: 'yellow', notice: 'dim' } as const;

const MOST_SHOWN: Record<Severity, number> = { error: 20, warning: 10, notice: 2 };

/** ASR's registry entry asks for this notice. It is about the format's fields, and no person can act on it. */
const ONLY_IN_JSON = 'spawn-call-unidentified';

/** A home can have thousands of one kind, so only the first few of each are shown. */
export function diagnosticLines(
  diagnostics: readonly Diagnostic[],
  { paintMessage }: Screen,
  { quiet = false } = {},
): string[] {
  const lines: string[] = [];
  for (const [code, group] of groupBy(diagnostics, (entry) => entry.code)) {
    const { severity } = group[0] as Diagnostic;
    if ((quiet && severity === 'notice') || code === ONLY_IN_JSON) continue;
    const label = paintMessage(TONES[severity], `${severity}:`);
    for (const { file, line, message } of group.slice(0, MOST_SHOWN[severity]))
      lines.push(`${label} ${placeOf(file, line)}: ${oneLine(message)}`);
    const more = group.length - MOST_SHOWN[severity];
    if (more > 0) lines.push(`${label} … and ${plural(more, 'more', 'more')} of this kind (${code}); --json lists all`);
  }
  return lines;
}

export const errorLine = (error: unknown, { paintMessage }: Screen): string =>
  `${paintMessage('red', 'error:')} ${oneLine(causeOf(error))}`;
