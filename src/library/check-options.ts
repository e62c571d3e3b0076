// A misspelt option would be silently off, and the call would then read or write something that was not meant.
import { UsageError, type Diagnostic } from '../base/diagnostics.js';
import { SETTINGS, type Kind, type OptionTable } from './options.js';
import { applySettings, withoutSettingsFile, type Options } from './settings-keys.js';

const isText = (value: unknown): boolean => typeof value === 'string';
const CHECKS: Record<Kind, [isRight: (value: unknown) => boolean, wanted: string]> = {
  text: [isText, 'a string'],
  'required text': [isText, 'a string'],
  list: [Array.isArray, 'an array'],
  boolean: [(value) => typeof value === 'boolean', 'true or false'],
  other: [() => true, ''],
};

/** The options to run a function with. Throws `UsageError` for a wrong one, and never quotes a value. */
export function checkOptions(name: string, table: OptionTable, given: unknown, warnings: Diagnostic[]): Options {
  if (typeof (given ?? {}) !== 'object' || Array.isArray(given))
    throw new UsageError(`${name} takes its options as an object`);
  const stated = Object.entries(given ?? {}).filter(([, value]) => value !== undefined && value !== null);
  const own = withoutSettingsFile(Object.fromEntries(stated), table);
  const kinds = new Map(Object.entries({ ...SETTINGS, ...table }));
  for (const [key, value] of Object.entries(own)) {
    const kind = kinds.get(key);
    if (!kind)
      throw new UsageError(`${name} has no option \`${key}\`; it takes ${Object.keys(table).sort().join(', ')}`);
    const [isRight, wanted] = CHECKS[kind];
    if (!isRight(value)) throw new UsageError(`the option \`${key}\` of ${name} must be ${wanted}`);
  }
  const options = applySettings(own, table, warnings);
  const missing = Object.keys(table).find((key) => table[key] === 'required text' && options[key] === undefined);
  if (missing) throw new UsageError(`${name} needs the option \`${missing}\``);
  return options;
}
