import { UsageError } from './diagnostics.js';

const DAY = 86_400_000;
const QUARTER_HOUR = 900_000;
const YEAR_10000 = 253_402_300_800_000;

/** Milliseconds since 1970, from a number or an RFC 3339 string, if RFC 3339 can express them. */
export function toMillis(value: unknown): number | undefined {
  const millis =
    typeof value === 'string' && /^\d{4}-.*T.*(?:Z|[+-]\d\d:\d\d)$/.test(value) ? Date.parse(value) : value;
  return typeof millis === 'number' && millis >= 0 && millis < YEAR_10000 ? Math.floor(millis) : undefined;
}

const TWO_DIGITS = Array.from({ length: 100 }, (_, value) => String(value).padStart(2, '0'));
const twoDigits = (value: number): string => TWO_DIGITS[Math.floor(value)] as string;
let lastDay = -1;
let lastDate = '';

export function toTimestamp(millis: number | undefined): string | undefined {
  if (millis === undefined) return undefined;
  // Every record needs one, and `toISOString` is slow: neighbours nearly always share their day.
  const day = Math.floor(millis / DAY);
  if (day !== lastDay) {
    lastDay = day;
    lastDate = new Date(millis).toISOString().slice(0, 11);
  }
  const within = (millis - day * DAY) | 0;
  const minute = `${twoDigits(within / 3_600_000)}:${twoDigits((within / 60_000) % 60)}`;
  const second = `${twoDigits((within / 1000) % 60)}.${twoDigits((within % 1000) / 10)}${within % 10}`;
  return `${lastDate}${minute}:${second}Z`;
}

/** Wall-clock readings in one time zone; the system's by default. */
export class Clock {
  readonly #format?: Intl.DateTimeFormat;
  readonly #offsets = new Map<number, number>();

  constructor(private readonly timeZone?: string) {
    try {
      if (timeZone !== undefined)
        this.#format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      throw new UsageError(`unknown time zone ${JSON.stringify(timeZone)}; use a name such as UTC or Asia/Shanghai`);
    }
  }

  /** `YYYY-MM-DD hh:mm`. */
  reading(millis: number): string {
    return new Date(millis + this.#offset(millis)).toISOString().slice(0, 16).replace('T', ' ');
  }

  /** Such as `Asia/Shanghai, UTC+08:00`. */
  zoneAt(millis: number): string {
    const name = this.timeZone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
    const minutes = this.#offset(millis) / 60_000;
    const offset = `UTC${minutes < 0 ? '-' : '+'}${twoDigits(Math.abs(minutes) / 60)}:${twoDigits(Math.abs(minutes) % 60)}`;
    return name === 'UTC' ? name : `${name}, ${offset}`;
  }

  /**
   * The instant at which the clock shows what a UTC clock shows at `reading`. If it shows that twice, the first;
   * if it skips it, as much later as it skips.
   */
  instant(reading: number): number {
    const [before, after] = [reading - this.#offset(reading - DAY), reading - this.#offset(reading + DAY)];
    const shows = (millis: number): boolean => millis + this.#offset(millis) === reading;
    return shows(after) && !shows(before) ? after : before;
  }

  #offset(millis: number): number {
    if (!this.#format) return new Date(millis).getTimezoneOffset() * -60_000;
    const quarter = Math.floor(millis / QUARTER_HOUR);
    let offset = this.#offsets.get(quarter);
    if (offset === undefined) {
      const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(this.#format.format(millis)) ?? [];
      offset = (sign === '-' ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
      this.#offsets.set(quarter, offset);
    }
    return offset;
  }
}

const UNITS: Record<string, number> = { m: 60_000, h: DAY / 24, d: DAY, w: 7 * DAY };
const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

const todayBy = (clock: Clock): string => clock.reading(Date.now()).slice(0, 10);

/** A weekday is the latest day of that name, which may be today. */
function daysAgo(word: string, clock: Clock): number | undefined {
  if (word === 'today' || word === 'yesterday') return Number(word === 'yesterday');
  return WEEKDAYS.includes(word) ? (new Date(todayBy(clock)).getUTCDay() + 7 - WEEKDAYS.indexOf(word)) % 7 : undefined;
}

/** A day or a month, from its first reading to the next one's. */
function periodOf(text: string, clock: Clock): { start: number; next: number } | undefined {
  const ago = daysAgo(text.toLowerCase(), clock);
  const isMonth = /^\d{4}-\d\d$/.test(text);
  const date = ago !== undefined ? todayBy(clock) : isMonth ? `${text}-01` : text;
  if (!isDate(date)) return undefined;
  const start = Date.parse(date) - (ago ?? 0) * DAY;
  return { start, next: isMonth ? new Date(start).setUTCMonth(new Date(start).getUTCMonth() + 1) : start + DAY };
}

/** `Date.parse` takes 30 February for a day in March. */
const isDate = (text: string): boolean =>
  /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) && new Date(text).toISOString().startsWith(text);

/** Reads `--since`, `--until` or `--older-than`. A day or a month is taken in whole. */
export function parseBound(bound: 'since' | 'until' | 'older-than', text: string, clock: Clock): number {
  const [, count, unit = ''] = /^(\d+)([mhdw])$/.exec(text) ?? [];
  if (count) return Date.now() - Number(count) * (UNITS[unit] as number);
  const period = periodOf(text, clock);
  if (period) return bound === 'until' ? clock.instant(period.next) - 1 : clock.instant(period.start);

  const instant = parseInstant(/^\d\d?:\d\d$/.test(text) ? `${todayBy(clock)}T${text.padStart(5, '0')}` : text, clock);
  if (instant !== undefined) return instant;
  throw new UsageError(
    `--${bound} ${JSON.stringify(text)} is not a time; use today, yesterday, monday, 13:00, 2026-03, 2026-03-31, 2026-03-31T14:00, or an age such as 30m, 5h, 7d or 2w`,
  );
}

/** Reads a date with a time. Without a zone, it is the clock's. */
export function parseInstant(text: string, clock: Clock): number | undefined {
  const [, date = '', time, zone] = /^(.{10})[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?$/.exec(text) ?? [];
  const millis = Date.parse(`${date}T${time}${zone ?? 'Z'}`);
  if (!isDate(date) || Number.isNaN(millis)) return undefined;
  return zone ? millis : clock.instant(millis);
}

/** Such as `2h 13m`, as Kimi words it: the two largest units, from days to minutes. */
export function durationText(millis: number): string {
  const minutes = Math.round(millis / 60_000);
  const units = [`${Math.floor(minutes / 1440)}d`, `${Math.floor(minutes / 60) % 24}h`, `${minutes % 60}m`];
  return units
    .slice(minutes >= 1440 ? 0 : minutes >= 60 ? 1 : 2)
    .slice(0, 2)
    .join(' ');
}

/** A wrong time zone does not put a clock further ahead than this. */
const MOST_AHEAD_MS = DAY;

/** A time in the future says nothing, and must not outrank all that comes after it. */
export const credibleTime = (millis: number | undefined): number | undefined =>
  millis !== undefined && millis <= Date.now() + MOST_AHEAD_MS ? millis : undefined;
