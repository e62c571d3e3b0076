import { isKimi } from '../../asr/reference.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { Hit } from '../../query/search/hit.js';
import type { SearchReport } from '../../query/search/search.js';
import { excerpt } from '../../session/messages.js';
import { oneLine, type Printout, type Screen } from './printout.js';
import { lastName, shortIds } from './short-forms.js';

/** `shown` are those of the report's hits that are to be printed. */
export function searchText(report: SearchReport, shown: Hit[], screen: Screen): Printout {
  const { paint, columns = Infinity } = screen;
  const sessions = new Map(report.sessions.map((session) => [session.id, session]));
  const [short, clock] = [shortIds([...sessions.keys()]), new Clock(screen.timezone)];
  const heading = ({ sessionId, agentName }: Hit): string => {
    const { title, project } = sessions.get(sessionId) ?? {};
    const place = oneLine([project && lastName(project), !isKimi(agentName) && agentName].filter(Boolean).join(', '));
    const name = oneLine(excerpt(title ?? 'Untitled session', Math.max(20, Math.min(columns, 100) - place.length - 4)));
    return `${paint('bold', name)}${place && paint('dim', `  (${place})`)}`;
  };
  const label = (hit: Hit): string[] => {
    const [ref, about] = [oneLine(short(hit.sessionId) + hit.ref.slice(hit.sessionId.length)), aboutHit(hit, clock)];
    const [first, second] = [`  ${paint('cyan', ref)}`, `  ${paint('dim', about)}`];
    return ref.length + about.length + 4 > columns ? [first, `  ${second}`] : [first + second];
  };
  return {
    data: shown.flatMap((hit, at) => [
      ...(hit.sessionId === shown[at - 1]?.sessionId ? [] : [...(at > 0 ? [''] : []), heading(hit)]),
      ...label(hit),
      `    ${snippetText(hit, columns - 4, screen)}`,
      ...(hit.savedIn === undefined ? [] : [paint('dim', `    in ${oneLine(hit.savedIn)}`)]),
    ]),
    messages: conclusion(report, shown.length),
  };
}

function aboutHit({ ts, kind, use, tool, turnStatus, inherited }: Hit, clock: Clock): string {
  const what = use?.replace('-', ' ') ?? kind;
  const isNotable = turnStatus !== null && turnStatus !== 'completed' && turnStatus !== 'unknown';
  const parts = [
    ts && clock.reading(Date.parse(ts)),
    tool ? `${what} (${tool})` : what,
    isNotable && `turn ${turnStatus}${turnStatus === 'undone' && use === 'applied-edit' ? ', edit stays' : ''}`,
    inherited && 'inherited',
  ];
  return oneLine(parts.filter(Boolean).join('  '));
}

/** The match is kept whole, and what stands around it gives way. */
function snippetText({ snippet, match: { start, end } }: Hit, room: number, { paint }: Screen): string {
  const [before = [], found = [], after = []] = [
    snippet.slice(0, start),
    snippet.slice(start, end),
    snippet.slice(end),
  ].map((text) => Array.from(oneLine(text)));
  const spare = Math.max(2, room - found.length);
  const left = Math.min(before.length, Math.max(Math.ceil(spare / 4), spare - after.length));
  const head = left < before.length ? ['…', ...before.slice(before.length - left + 1)] : before;
  const tail = spare - left < after.length ? [...after.slice(0, spare - left - 1), '…'] : after;
  return `${head.join('')}${paint('bold', paint('red', found.join('')))}${tail.join('')}`;
}

const MOST_SECRETS = 5;

/** A bare "No hits" would tell someone who looks for a leaked key that all is well. */
function conclusion(report: SearchReport, shown: number): string[] {
  const { hits, secrets, mayBeSecret, supersededSessions } = report;
  const lines = secrets
    .slice(0, MOST_SECRETS)
    .map(({ marker, whole }) =>
      whole
        ? `The text is or holds a secret, which stands as ${marker}.`
        : `The text is part of a secret, which stands as ${marker}.`,
    );
  if (secrets.length > MOST_SECRETS) lines.push(`… and ${plural(secrets.length - MOST_SECRETS, 'more secret')}.`);
  if (hits.length > 0) return [...lines, ...counts(report, shown)];
  if (secrets.length > 0) return [...lines, '`kimi-asr secrets` says where each secret stands.'];
  const caveat =
    ' If this is part of a secret, search for all of it: an archive knows only whole ones. `kimi-asr secrets` lists them.';
  const unread = `The earlier versions of ${plural(supersededSessions, 'session')} were not searched; --superseded 1 reads them.`;
  return [`No hits.${mayBeSecret ? caveat : ''}`, ...(supersededSessions > 0 ? [unread] : [])];
}

function counts({ hits, moreHits, unreadSessions, sessions }: SearchReport, shown: number): string[] {
  const all = hits.length + moreHits;
  const found = `${plural(all, 'hit')} in ${plural(sessions.length, 'session')}`;
  const more = groupDigits(all - shown);
  if (unreadSessions > 0)
    return [
      `${groupDigits(shown)} shown, and at least ${more} more: the search stopped at ${found}.`,
      `${plural(unreadSessions, 'older session')} left unread; add a word, or --limit 0 for all hits.`,
    ];
  return [shown < all ? `${groupDigits(shown)} of ${found}; --limit 0 shows the ${more} more.` : found];
}
