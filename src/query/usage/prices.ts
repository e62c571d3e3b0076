// The person's own prices.
import { readFileSync } from 'node:fs';
import { causeOf, isFileFault, UsageError } from '../../base/diagnostics.js';
import { isObject, type Json } from '../../base/json.js';

/** US dollars per million tokens. Cached input costs `input` unless it has its own price. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** By requested model or alias: a price, or the name of a model whose price applies. */
export type Prices = Record<string, Price | string>;

const FIELDS = ['input', 'output', 'cacheRead', 'cacheWrite'];

export const PRICE_ENTRY = `a model's name, or dollars per million tokens for ${FIELDS.join(', ')}`;

export function isPriceEntry(entry: unknown): entry is Price | string {
  if (!isObject(entry)) return typeof entry === 'string';
  const isRate = (value: unknown): boolean => Number.isFinite(value) && (value as number) >= 0;
  return (
    entry.input !== undefined &&
    entry.output !== undefined &&
    Object.entries(entry).every(([field, value]) => FIELDS.includes(field) && (value === undefined || isRate(value)))
  );
}

export function readPrices(path: string): Prices {
  let json: Json;
  try {
    json = JSON.parse(new TextDecoder().decode(readFileSync(path))) as Json;
  } catch (error) {
    if (!isFileFault(error) && !(error instanceof SyntaxError)) throw error;
    throw new UsageError(`${path}: ${causeOf(error)}`);
  }
  return checkPrices(json, path);
}

/** Throws `UsageError`, naming `origin`, unless every entry is a model's name or a price in numbers. */
export function checkPrices(prices: unknown, origin: string): Prices {
  const example = 'such as {"kimi-for-coding": "kimi-k2.5", "my-model": {"input": 0.6, "output": 2.5}}';
  if (!isObject(prices)) throw new UsageError(`${origin}: must be a JSON object, ${example}`);
  for (const [model, entry] of Object.entries(prices))
    if (!isPriceEntry(entry))
      throw new UsageError(`${origin}: ${JSON.stringify(model)} must be ${PRICE_ENTRY}, ${example}`);
  return prices as unknown as Prices;
}
