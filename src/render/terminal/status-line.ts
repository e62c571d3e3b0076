// One line for Kimi's footer. A plus marks a lower bound, a tilde a guess, and a question mark what is unknown.
import { UsageError } from '../../base/diagnostics.js';
import { painter, type Paint } from '../../base/style.js';
import { durationText } from '../../base/time.js';
import type { StatusLine } from '../../ops/status-line/status-line.js';
import { isUsageUnknown, sizeOf } from '../../session/tokens.js';
import { oneLine } from './printout.js';
import { dollars, roughly } from './short-forms.js';

/** Kimi's own names for its modes. It shows none for the one that always asks. */
const MODES = new Map([
  ['manual', ''],
  ['yolo', 'Ask When Needed'],
  ['auto', 'Never Ask'],
]);
const FOLDERS_SHOWN = 3;

const minutesText = (minutes: number): string => durationText(minutes * 60_000);

type Part = (line: StatusLine, paint: Paint) => string | false | null;

/** In their default order. Kimi cuts a long line at its end, so the warnings come first. */
const PARTS = {
  archive: ({ isArchiveFailing }, paint) => isArchiveFailing && paint('red', 'archive failing'),
  limit: ({ minutesSinceLimitHit: minutes }, paint) =>
    minutes !== null && paint('red', `limit hit ${minutes === 0 ? 'just now' : `${minutesText(minutes)} ago`}`),
  mode({ permissionMode, planMode }, paint) {
    const mode = oneLine(MODES.get(permissionMode ?? 'manual') ?? permissionMode ?? '');
    return [paint('yellow', mode), planMode && paint('cyan', 'plan')].filter(Boolean).join(' ');
  },
  model: ({ model }) => model && oneLine(model),
  folder({ folder }, paint) {
    const names = folder?.split(/[\\/]/).filter(Boolean) ?? [];
    const short = names.length > FOLDERS_SHOWN ? ['…', ...names.slice(-FOLDERS_SHOWN)].join('/') : folder;
    return short && paint('dim', oneLine(short));
  },
  branch: ({ branch }, paint) => branch && paint('dim', oneLine(branch)),
  tokens({ session }) {
    if (session === null) return null;
    if (session === 'unknown' || isUsageUnknown(session)) return '? tokens';
    return `${roughly(sizeOf(session))}${session.incomplete ? '+' : ''} tokens${session.isDamaged ? ' (incomplete)' : ''}`;
  },
  cost({ session }) {
    if (session === null || (session !== 'unknown' && session.requests === 0)) return null;
    if (session === 'unknown' || session.pricedCost === null) return '$?';
    return dollars(session.incomplete ? { ...session, cost: null } : session);
  },
  cache: ({ session }) =>
    session !== 'unknown' && session?.cacheShare != null && `${Math.round(session.cacheShare * 100)}% cached`,
  window({ window }) {
    if (!window) return null;
    const { provider, tokens, incomplete, minutesLeft, isGuess } = window;
    const total = tokens === null ? '?' : `${roughly(tokens)}${incomplete ? '+' : ''}`;
    const reset = minutesLeft === null ? '' : `, resets in ${isGuess ? '~' : ''}${minutesText(minutesLeft)}`;
    return `${oneLine(provider ?? 'window')} ${total}${reset}`;
  },
} satisfies Record<string, Part>;

const PART_BY_NAME = new Map<string, Part>(Object.entries(PARTS));

export const STATUS_PARTS = Object.keys(PARTS);

/** `format` names parts, with commas between them. Throws `UsageError` for a name that is none. */
export function statusLineWriter(format: string | undefined, hasColor: boolean): (line: StatusLine) => string {
  const parts = (format?.split(',') ?? STATUS_PARTS).map((word): Part => {
    const part = PART_BY_NAME.get(word.trim());
    if (part) return part;
    throw new UsageError(`--format takes these parts, with commas between them: ${STATUS_PARTS.join(', ')}`);
  });
  // Kimi goes on showing the line before when it gets an empty one.
  return (line) => parts.flatMap((part) => part(line, painter(hasColor)) || []).join('  ') || '—';
}
