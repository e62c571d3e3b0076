// config.toml: what a person would otherwise repeat on every call.
import { readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { causeOf, diagnostic, errorCode, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { asName, isObject, type Json, type JsonObject } from '../base/json.js';
import { isAbsolutePath } from '../base/recorded-path.js';
import { IS_WINDOWS, withHomeFolder } from '../base/system.js';
import { Clock, parseInstant } from '../base/time.js';
import { parseToml, SINGLE_QUOTES } from '../base/toml.js';
import { userFolder } from '../base/user-folder.js';
import { parseMarker } from '../redact/marker.js';
import { compileRule } from '../redact/rule.js';
import { isPriceEntry, PRICE_ENTRY, type Prices } from './usage/prices.js';

export interface Settings {
  /** The settings file, which need not exist. */
  file: string;
  /** In place of the default home. Paths are absolute. */
  sources?: string[];
  /** The bundle that `export` writes, and that the reading commands read beside the sources. */
  archive?: string;
  installation?: string;
  redact?: string[];
  /** `not_secret`: the markers of false hits. */
  notSecret?: string[];
  /** Folders whose sessions are never exported. */
  exclude?: string[];
  prices?: Prices;
  /** `reset_at` and `weekly_reset_at`: any one reset of the five-hour quota, and of the weekly one. */
  resetAt?: string;
  weeklyResetAt?: string;
  /** From a folder as a journal records it to that folder here. */
  map?: Record<string, string>;
  diagnostics: Diagnostic[];
}

export const settingsFile = (): string => join(userFolder('config'), 'config.toml');

/** Throws `UsageError`, naming the line, for an unknown key or a bad value. */
export async function readSettings(file = settingsFile()): Promise<Settings> {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return { file, diagnostics: [] };
    throw new UsageError(`${file}: ${causeOf(error)}`);
  }
  const settings = interpret(await parseToml(file, text), file, text);
  if (settings.redact?.length && !IS_WINDOWS && statSync(file).mode & 0o044) {
    const message = 'can be read by other users, and a redact rule may itself be a secret; chmod 600 ends that';
    settings.diagnostics.push(diagnostic('settings-exposed', file, message));
  }
  return settings;
}

const PLAIN_KEYS = [
  'sources',
  'archive',
  'installation',
  'redact',
  'not_secret',
  'exclude',
  'reset_at',
  'weekly_reset_at',
];
const KEYS = `${PLAIN_KEYS.join(', ')}, [prices] and [map]`;

function interpret(toml: JsonObject, file: string, text: string): Settings {
  const refuse = (keys: string[], problem: string): never => {
    throw new UsageError(`${file}:${lineOf(keys, text)}: ${keys.join('.')} ${problem}`);
  };
  const name = (keys: string[], value: Json | undefined): string =>
    asName(value) ?? refuse(keys, 'must be text in quotes, and not empty');
  const path = (keys: string[], value: Json | undefined): string => {
    const written = name(keys, value);
    if (/\p{Cc}/u.test(written))
      refuse(keys, `holds a control character, as \\b or \\t gives in double quotes; ${SINGLE_QUOTES}`);
    if (/^[$%]/.test(written)) refuse(keys, 'begins with a variable, and only ~ is expanded');
    return resolve(dirname(file), withHomeFolder(written));
  };
  // A project may lie on another system, whose absolute paths this one would resolve to others.
  const project = (keys: string[], value: Json | undefined): string => {
    const [written, resolved] = [name(keys, value), path(keys, value)];
    return isAbsolutePath(written) ? written : resolved;
  };
  // A time left would be counted anew on each run, so only a date and time will do. TOML has them without quotes too.
  const instant = (key: string): string => {
    const value: unknown = toml[key];
    const written = value instanceof Date ? value.toISOString() : (asName(value) ?? '');
    const isTime = parseInstant(written, new Clock()) !== undefined;
    return isTime ? written : refuse([key], 'must be a date and time, such as "2026-03-31T14:00:00Z"');
  };
  const list = (key: string): Json[] =>
    Array.isArray(toml[key]) ? toml[key] : refuse([key], `must be a list, as in ${key} = ["…"]`);
  const table = <T>(key: string, read: (keys: [string, string], value: Json | undefined) => T): Record<string, T> => {
    const entries = isObject(toml[key]) ? toml[key] : refuse([key], `must be a table, under a line [${key}]`);
    return Object.fromEntries(Object.entries(entries).map(([inner, value]) => [inner, read([key, inner], value)]));
  };
  const rule = (value: Json, index: number): string => {
    const pattern = name(['redact'], value);
    // Such a rule is valid, and would never match.
    if (pattern.includes('\b'))
      refuse(
        ['redact'],
        `rule ${index + 1} holds a backspace, which is what \\b means in double quotes; ${SINGLE_QUOTES}`,
      );
    try {
      compileRule(pattern, index);
    } catch (error) {
      refuse(['redact'], causeOf(error).replace('--redact ', ''));
    }
    return pattern;
  };
  // In TOML, all that follows a table's heading belongs to that table.
  const refuseMisplaced = ([heading, key]: [string, string]): void => {
    if (PLAIN_KEYS.includes(key)) refuse([heading, key], `is in the wrong place; move it above the line [${heading}]`);
  };

  const settings: Settings = { file, diagnostics: [] };
  for (const key of Object.keys(toml)) {
    if (key === 'sources') settings.sources = list(key).map((value) => path([key], value));
    else if (key === 'exclude') settings.exclude = list(key).map((value) => project([key], value));
    else if (key === 'archive') settings.archive = path([key], toml[key]);
    else if (key === 'installation') settings.installation = name([key], toml[key]);
    else if (key === 'reset_at') settings.resetAt = instant(key);
    else if (key === 'weekly_reset_at') settings.weeklyResetAt = instant(key);
    else if (key === 'redact') settings.redact = list(key).map(rule);
    else if (key === 'not_secret')
      settings.notSecret = list(key).map(
        (value, index) =>
          parseMarker(asName(value) ?? '') ??
          refuse([key], `entry ${index + 1} must be a marker in quotes, such as "7c92c81e"`),
      );
    else if (key === 'prices')
      settings.prices = table(key, (keys, value) => {
        refuseMisplaced(keys);
        return isPriceEntry(value) ? value : refuse(keys, `must be ${PRICE_ENTRY}`);
      });
    else if (key === 'map')
      settings.map = table(key, (keys, value) => {
        refuseMisplaced(keys);
        const [, recorded] = keys;
        return isAbsolutePath(recorded) ? path(keys, value) : refuse(keys, 'must be named by an absolute path');
      });
    else refuse([key], `is not a setting; the settings are ${KEYS}`);
  }
  return settings;
}

/** The parser keeps no positions, so each key is looked for from the line of the one before. */
function lineOf(keys: readonly string[], text: string): number {
  const lines = text.split('\n').map((line) => line.replaceAll('\\\\', '\\').replace(/^[\s["']+/, ''));
  let at = 0;
  for (const key of keys) {
    const opens = (line: string): boolean => line.startsWith(key) && /^["']?\s*[=.\]]/.test(line.slice(key.length));
    const found = lines.findIndex((line, index) => index >= at && opens(line));
    if (found >= 0) at = found;
  }
  return at + 1;
}
