import { plural } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { SecretFinding, SecretsReport } from '../../query/secrets/secrets.js';
import { oneLine, shortPath, type Printout, type Screen } from './printout.js';
import { shortIds } from './short-forms.js';
import { tableLines } from './table.js';

const MOST_FILES = 5;

export async function secretsText({ findings, diagnostics }: SecretsReport, screen: Screen): Promise<Printout> {
  const unsearched = diagnostics.length > 0 ? ['The messages above name what could not be searched whole.'] : [];
  if (findings.length === 0) {
    const where = unsearched.length > 0 ? ' in what could be read' : '';
    return { messages: [`No secret of a known shape was found${where}.`, ...unsearched] };
  }
  const clock = new Clock(screen.timezone);
  const sessionsOf = ({ files }: SecretFinding): string[] => [...new Set(files.map(({ sessionId }) => sessionId))];
  const short = shortIds(findings.flatMap(sessionsOf));
  const reading = (ts: string | null): string => (ts === null ? '—' : clock.reading(Date.parse(ts)));
  const where = ({ refs: [first = '', ...others], files: [file] }: SecretFinding): string => {
    if (!file) return 'in no session';
    const inFile = first.includes('#') ? '' : ` in ${file.superseded ? 'an earlier ' : ''}${file.path}`;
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
  const inClear = findings.flatMap(({ marker, inClear: files }) => {
    // The table points to the sessions' own files already, so the others come first.
    const sorted = files.toSorted(
      (a, b) => Number(/[/\\]sessions[/\\]wd_/.test(a)) - Number(/[/\\]sessions[/\\]wd_/.test(b)),
    );
    const more =
      files.length > MOST_FILES ? [`and ${plural(files.length - MOST_FILES, 'more file')}, which --json lists`] : [];
    const lines = [...sorted.slice(0, MOST_FILES).map((file) => oneLine(shortPath(file))), ...more];
    return files.length > 0 ? [`  ${marker}`, ...lines.map((line) => `    ${line}`)] : [];
  });
  const sessions = new Set(findings.flatMap(sessionsOf)).size;
  return {
    data: inClear.length > 0 ? [...data, '', 'Still in the clear:', ...inClear] : data,
    messages: [`${plural(findings.length, 'secret')} in ${plural(sessions, 'session')}`, ...unsearched],
  };
}
