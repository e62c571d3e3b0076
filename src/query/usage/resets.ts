// When the subscription's limits reset. No journal records that, so the person passes on what Kimi has shown.
import { UsageError } from '../../base/diagnostics.js';
import { parseInstant, type Clock } from '../../base/time.js';

export interface ResetOptions {
  /** Any one reset of the five-hour quota: a date and time, or the time left, such as `2h 13m`. */
  resetAt?: string;
  /** The same for the weekly quota. */
  weeklyResetAt?: string;
}

export interface Resets {
  window?: number;
  week?: number;
}

/** Kimi's `/usage` says "resets in 2h 13m". */
const TIME_LEFT = /^(?:resets )?(?:in )?(?=\d)(?:(\d+)d ?)?(?:(\d+)h ?)?(?:(\d+)m)?$/;

function parseReset(flag: string, text: string | undefined, clock: Clock): number | undefined {
  if (text === undefined) return undefined;
  const [left, days = 0, hours = 0, minutes = 0] = TIME_LEFT.exec(text) ?? [];
  const minutesLeft = (Number(days) * 24 + Number(hours)) * 60 + Number(minutes);
  const reset = left ? (Math.floor(Date.now() / 60_000) + minutesLeft) * 60_000 : parseInstant(text, clock);
  if (reset !== undefined && Number.isSafeInteger(reset)) return reset;
  throw new UsageError(
    `${flag} ${JSON.stringify(text)} is not a time; use a date and time such as 2026-03-31T14:00, or the time left that Kimi's /usage shows, such as "2h 13m"`,
  );
}

export const parseResets = ({ resetAt, weeklyResetAt }: ResetOptions, clock: Clock): Resets => ({
  window: parseReset('--reset-at', resetAt, clock),
  week: parseReset('--weekly-reset-at', weeklyResetAt, clock),
});
