import type { Command } from 'commander';
import { plural } from '../base/diagnostics.js';
import { Clock } from '../base/time.js';
import { findSecrets, type SecretFinding } from '../index.js';
import { asView, optionsOf, withJobs, type ViewFlags } from './options.js';
import { finish, tell } from './output.js';
import { printTable, shortIds } from './table.js';

export function secretsCommand(program: Command): void {
  const command = program
    .command('secrets')
    .summary('list the secrets that sessions hold, never their values')
    .description(
      'List each secret by its marker: its kind, where it stands and when it was seen. No value is printed.',
    );
  asView(withJobs(command)).action(async (flags: ViewFlags) => {
    const report = await findSecrets(optionsOf(flags));
    await finish(report, flags, ({ findings }) => describe(findings, new Clock(flags.timezone)));
  });
}

async function describe(findings: SecretFinding[], clock: Clock): Promise<void> {
  if (findings.length === 0) {
    tell('No secret of a known shape was found.');
    return;
  }
  const sessionsOf = ({ files }: SecretFinding): string[] => [...new Set(files.map(({ sessionId }) => sessionId))];
  const short = shortIds(findings.flatMap(sessionsOf));
  const reading = (ts: string | null): string => (ts === null ? '—' : clock.reading(Date.parse(ts)));
  const where = ({ refs: [first = '', ...others], files: [file] }: SecretFinding): string => {
    const inFile = file && !first.includes('#') ? ` in ${file.superseded ? 'an earlier ' : ''}${file.path}` : '';
    return `${first.replace(/^[^/]+/, short)}${inFile}${others.length > 0 ? ` and ${others.length} more` : ''}`;
  };
  await printTable<SecretFinding>(
    [
      { title: 'Marker', cell: ({ marker }) => marker },
      { title: 'Kind', cell: ({ kind }) => kind },
      { title: 'First seen', cell: ({ firstSeen }) => reading(firstSeen) },
      { title: 'Last seen', cell: ({ lastSeen }) => reading(lastSeen) },
      { title: 'Where', cell: where },
    ],
    findings,
  );
  tell(`${plural(findings.length, 'secret')} in ${plural(new Set(findings.flatMap(sessionsOf)).size, 'session')}`);
}
