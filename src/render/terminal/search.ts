import { isKimi } from '../../asr/reference.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import type { Paint } from '../../base/style.js';
import { Clock } from '../../base/time.js';
import type { Hit } from '../../query/search/finder.js';
import type { SearchReport } from '../../query/search/search.js';
import { oneLine, type Printout, type Screen } from './printout.js';
import { shortIds } from './short-forms.js';

/** `shown` are those of the report's hits that are to be printed. */
export function searchText(report: SearchReport, shown: Hit[], { paint, timezone }: Screen): Printout {
  const [short, clock] = [shortIds(report.hits.map(({ sessionId }) => sessionId)), new Clock(timezone)];
  return {
    data: shown.map((hit) => hitText(hit, short(hit.sessionId), clock, paint)),
    messages: conclusion(report, shown.length),
  };
}

const MOST_SECRETS = 5;

/** A bare "No hits" would tell someone who looks for a leaked key that all is well. */
function conclusion({ hits, secrets, mayBeSecret, supersededSessions }: SearchReport, shown: number): string[] {
  const lines = secrets
    .slice(0, MOST_SECRETS)
    .map(({ marker, whole }) =>
      whole
        ? `The text is or holds a secret, which stands as ${marker}.`
        : `The text is part of a secret, which stands as ${marker}.`,
    );
  if (secrets.length > MOST_SECRETS) lines.push(`… and ${plural(secrets.length - MOST_SECRETS, 'more secret')}.`);
  if (hits.length > 0) {
    const part = shown < hits.length ? `${groupDigits(shown)} of ` : '';
    const sessions = new Set(hits.map(({ sessionId }) => sessionId));
    return [...lines, `${part}${plural(hits.length, 'hit')} in ${plural(sessions.size, 'session')}`];
  }
  if (secrets.length > 0) return [...lines, '`kimi-asr secrets` says where each secret stands.'];
  const caveat =
    ' If this is part of a secret, search for all of it: a bundle knows only whole ones. `kimi-asr secrets` lists them.';
  const unread = `The superseded streams of ${plural(supersededSessions, 'session')} were not searched; --superseded 1 reads them.`;
  return [`No hits.${mayBeSecret ? caveat : ''}`, ...(supersededSessions > 0 ? [unread] : [])];
}

function hitText(
  { agentName, agentId, recordId, ts, kind, tool, snippet, match, inherited }: Hit,
  session: string,
  clock: Clock,
  paint: Paint,
): string {
  const about = [
    ts && clock.reading(Date.parse(ts)),
    tool ? `${kind} (${tool})` : kind,
    inherited && 'inherited',
    !isKimi(agentName) && agentName,
  ]
    .filter(Boolean)
    .join('  ');
  const [before, found, after] = [
    snippet.slice(0, match.start),
    snippet.slice(match.start, match.end),
    snippet.slice(match.end),
  ].map(oneLine);
  return `${paint('cyan', oneLine(`${session}/${agentId}#${recordId}`))}  ${paint('dim', oneLine(about))}\n  ${before}${paint('bold', paint('red', found ?? ''))}${after}`;
}
