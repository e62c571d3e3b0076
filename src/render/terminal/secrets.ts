import { plural } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { SecretFinding, SecretsReport } from '../../query/secrets/secrets.js';
import type { Printout, Screen } from './printout.js';
import { shortIds } from './short-forms.js';
import { tableLines } from './table.js';

export async function secretsText({ findings }: SecretsReport, screen: Screen): Promise<Printout> {
  if (findings.length === 0) return { messages: ['No secret of a known shape was found.'] };
  const clock = new Clock(screen.timezone);
  const sessionsOf = ({ files }: SecretFinding): string[] => [...new Set(files.map(({ sessionId }) => sessionId))];
  const short = shortIds(findings.flatMap(sessionsOf));
  const reading = (ts: string | null): string => (ts === null ? '—' : clock.reading(Date.parse(ts)));
  const where = ({ refs: [first = '', ...others], files: [file] }: SecretFinding): string => {
    const inFile = file && !first.includes('#') ? ` in ${file.superseded ? 'an earlier ' : ''}${file.path}` : '';
    return `${first.replace(/^[^/]+/, short)}${inFile}${others.length > 0 ? ` and ${others.length} more` : ''}`;
  };
  const data = await tableLines<SecretFinding>(
    [
      { title: 'Marker', cell: ({ marker }) => marker },
      { title: 'Kind', cell: ({ kind }) => kind },
      { title: 'First seen', cell: ({ firstSeen }) => reading(firstSeen) },
      { title: 'Last seen', cell: ({ lastSeen }) => reading(lastSeen), spare: 1 },
      { title: 'Where', cell: where, below: true },
    ],
    findings,
    screen,
  );
  return {
    data,
    messages: [
      `${plural(findings.length, 'secret')} in ${plural(new Set(findings.flatMap(sessionsOf)).size, 'session')}`,
    ],
  };
}
