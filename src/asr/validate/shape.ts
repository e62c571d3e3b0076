// A small vocabulary for record shapes. Faults carry JSON Schema's keyword and the ASR requirement that they break.
import { isObject, type Json, type JsonObject } from '../../base/json.js';

export interface Fault {
  requirement: string;
  code: string;
  pointer: string;
  message: string;
}

/** Where a check stands in a record, and which requirement governs there. */
export class Cursor {
  readonly faults: Fault[] = [];
  readonly path: (string | number)[] = [];
  requirement = '';

  fail(keyword: string, message: string): void {
    this.faults.push({
      requirement: this.requirement,
      code: `schema.${keyword}`,
      pointer: pointerTo(this.path),
      message,
    });
  }
}

export const pointerTo = (path: readonly (string | number)[]): string =>
  path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

export type Shape<T = Json> = (value: T, at: Cursor) => void;

export function check(shape: Shape, value: Json): Fault[] {
  const at = new Cursor();
  shape(value, at);
  return at.faults;
}

/** The innermost requirement wins. */
export const rule =
  <T>(requirement: string, shape: Shape<T>): Shape<T> =>
  (value, at) => {
    const outer = at.requirement;
    at.requirement = requirement;
    shape(value, at);
    at.requirement = outer;
  };

const typed =
  <T extends Json>(name: string, is: (value: Json) => value is T, checks: readonly Shape<T>[]): Shape =>
  (value, at) => {
    if (!is(value)) at.fail('type', `must be ${name}`);
    else for (const next of checks) next(value, at);
  };

export const must =
  <T>(keyword: string, holds: (value: T) => boolean, message: string): Shape<T> =>
  (value, at) => {
    if (!holds(value)) at.fail(keyword, message);
  };

export const text = (...checks: Shape<string>[]): Shape =>
  typed('a string', (value) => typeof value === 'string', checks);
export const matches = (pattern: { test(text: string): boolean }, what: string): Shape<string> =>
  must('pattern', (value) => pattern.test(value), `must be ${what}`);
export const notEmpty = must<string>('minLength', (value) => value !== '', 'must not be empty');

export const string = text();
export const boolean = typed('true or false', (value) => typeof value === 'boolean', []);

const numeric =
  (name: string, is: (value: number) => boolean) =>
  (minimum = -Infinity): Shape =>
  (value, at) => {
    if (typeof value !== 'number' || !is(value)) at.fail('type', `must be ${name}`);
    if (typeof value === 'number' && value < minimum) at.fail('minimum', `must be at least ${minimum}`);
  };
export const number = numeric('a number', Number.isFinite);
export const integer = numeric('an integer', Number.isInteger);

export const constant = (expected: Json): Shape =>
  must('const', (value) => value === expected, `must be ${JSON.stringify(expected)}`);

export const nullable =
  (shape: Shape): Shape =>
  (value, at) => {
    if (value !== null) shape(value, at);
  };

function descend(shape: Shape, value: Json, key: string | number, at: Cursor): void {
  at.path.push(key);
  shape(value, at);
  at.path.pop();
}

export const list = (item: Shape): Shape =>
  typed('an array', (value) => Array.isArray(value), [
    (items, at) => {
      for (const [index, value] of items.entries()) descend(item, value, index, at);
    },
  ]);

/** Checks the fields that are present. Others are allowed. */
export function fields(shapes: Record<string, Shape>): Shape<JsonObject> {
  const known = new Map(Object.entries(shapes));
  return (value, at) => {
    for (const key in value) {
      const shape = known.get(key);
      if (shape) descend(shape, value[key] as Json, key, at);
    }
  };
}

export const object = (shapes: Record<string, Shape>, ...checks: Shape<JsonObject>[]): Shape =>
  typed('an object', isObject, [fields(shapes), ...checks]);

export const required =
  (...keys: string[]): Shape<JsonObject> =>
  (value, at) => {
    for (const key of keys) if (value[key] === undefined) at.fail('required', `must have "${key}"`);
  };

/** At least one of the keys, or of the groups of keys. */
export function anyOf(...choices: (string | string[])[]): Shape<JsonObject> {
  const groups = choices.map((choice) => [choice].flat());
  const names = groups.map((group) => group.map((key) => `"${key}"`).join(' with ')).join(', ');
  return must(
    'anyOf',
    (value) => groups.some((group) => group.every((key) => value[key] !== undefined)),
    `must have one of ${names}`,
  );
}

export const notBoth = (a: string, b: string): Shape<JsonObject> =>
  must('not', (value) => value[a] === undefined || value[b] === undefined, `must not have both "${a}" and "${b}"`);

/** Further checks by the value of one key. */
export function byKey(key: string, cases: Record<string, Shape<JsonObject>>): Shape<JsonObject> {
  const known = new Map<unknown, Shape<JsonObject>>(Object.entries(cases));
  return (value, at) => known.get(value[key])?.(value, at);
}
