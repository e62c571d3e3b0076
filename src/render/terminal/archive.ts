import { sum } from '../../base/collections.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { PruneReport } from '../../ops/prune/prune.js';
import type { SetupOptions, SetupReport } from '../../ops/setup/setup.js';
import type { StatusReport } from '../../ops/status/status.js';
import { oneLine, type Printout, type Screen } from './printout.js';
import { bytesText, shortIds } from './short-forms.js';
import { wrapped } from './table.js';

// What `setup`, `status` and `prune` say.

export const setupPlanText = ({ changes }: SetupReport, { paintMessage }: Screen): Printout => ({
  messages: changes.flatMap(({ path, description }, at) => [
    ...(at === 0 ? ['Setup will:'] : []),
    `  ${oneLine(description)}`,
    `    ${paintMessage('dim', oneLine(path))}`,
  ]),
});

const START_AGAIN = '  Start Kimi again for the change to take effect.';

export function setupText(
  { archive, changes, exported, diagnostics }: SetupReport,
  { remove: isRemoval, statusLine }: SetupOptions,
  { paintMessage }: Screen,
): Printout {
  if (changes.length === 0)
    return {
      messages: [
        isRemoval
          ? 'There is nothing to remove.'
          : `All is set up already.${statusLine ? '' : ` The archive is ${oneLine(archive)}.`}`,
      ],
    };
  if (diagnostics.some(({ code }) => code === 'unwritable'))
    return {
      messages: [`${paintMessage('red', '✗')} Setup is not complete; mend what is named above, and run it again.`],
    };
  if (changes.every(({ what }) => what === 'status-line'))
    return {
      messages: [
        `${paintMessage('green', '✓')} The status line is ${isRemoval ? 'removed' : 'installed'}.`,
        START_AGAIN,
      ],
    };
  const done = isRemoval
    ? `Removed. The archive stays in ${oneLine(archive)}.`
    : `${plural(exported?.containers ?? 0, 'session')} in ${oneLine(archive)}.`;
  const next = changes.some(({ what }) => what === 'hooks' || what === 'status-line') ? [START_AGAIN] : [];
  return {
    messages: [
      `${paintMessage('green', '✓')} ${done}`,
      ...next,
      ...(isRemoval ? [] : ['  kimi-asr status says whether it works.']),
    ],
  };
}

export function statusText(
  { ok, archive, hooks, home, problems }: StatusReport,
  { paint, timezone, columns = Infinity }: Screen,
): Printout {
  const when = (time: string | null): string =>
    time === null ? 'not recorded' : new Clock(timezone).reading(Date.parse(time));
  const some = (count: number | undefined, text: string): string => (count ? `, ${groupDigits(count)} ${text}` : '');
  const rows: [string, string | undefined][] = [
    ['Archive', archive ? archive.path : 'none'],
    [
      '',
      archive?.sessions == null
        ? undefined
        : `${plural(archive.sessions, 'session')}, ${bytesText(archive.bytes ?? 0)}, ${archive.verbatim ? 'verbatim' : 'redacted'}`,
    ],
    ['Exported', archive ? when(archive.lastExport) : undefined],
    ...home.paths.map((path, at): [string, string] => [at === 0 ? 'Home' : '', path]),
    [
      '',
      `${plural(home.sessions, 'session')}, ${bytesText(home.bytes)}${some(home.behind?.length, 'not yet in the archive in full')}${some(home.excluded, 'kept out by exclude')}${some(home.forgotten, 'forgotten')}`,
    ],
    [
      'Hooks',
      hooks.installed ? hooks.events.join(', ') : 'none, so nothing is archived by itself; kimi-asr setup adds them',
    ],
  ];
  const verdict = ok
    ? [`${paint('green', '✓')} ${home.behind?.length ? 'The archive works.' : 'The archive is up to date.'}`]
    : problems.flatMap(({ message }) =>
        wrapped(oneLine(message), columns - 2).map((line, at) => `${at === 0 ? paint('red', '✗') : ' '} ${line}`),
      );
  return {
    data: [
      ...verdict,
      ...rows.flatMap(([label, text]) =>
        text === undefined ? [] : `  ${paint('dim', label.padEnd(9))}${oneLine(text)}`,
      ),
    ],
  };
}

export const failingLine = ({ paintMessage }: Screen): string =>
  `${paintMessage('yellow', 'warning:')} the last export to the archive failed; kimi-asr status says why`;

export function pruneText({ deleted, before, sessions, kept }: PruneReport, { paint, timezone }: Screen): Printout {
  const short = shortIds([...sessions, ...kept].map(({ id }) => id));
  const clock = new Clock(timezone);
  const data = [
    ...sessions.map(({ id, bytes, lastActivity, losses }) => {
      const lost = losses.length > 0 ? `  with ${losses.join(' and ')} that the archive lacks` : '';
      return `${deleted ? 'deleted' : 'to go  '}  ${oneLine(short(id))}  ${clock.reading(Date.parse(lastActivity ?? ''))}  ${bytesText(bytes).padStart(9)}${lost}`;
    }),
    ...kept.map(({ id, reason }) => `${paint('yellow', 'kept   ')}  ${oneLine(short(id))}  ${oneLine(reason)}`),
  ];
  const amount = `${plural(sessions.length, 'session')} (${bytesText(sum(sessions, ({ bytes }) => bytes))})`;
  const verdict = deleted
    ? `Deleted ${amount}. kimi-asr resume <id> brings one back.`
    : `${amount} can be deleted; --yes does it.`;
  return {
    data,
    messages: [
      ...(before === null ? [] : [`Old means last active before ${clock.reading(Date.parse(before))}.`]),
      sessions.length > 0 ? verdict : kept.length > 0 ? 'Nothing can be deleted.' : 'No session is that old.',
    ],
  };
}
