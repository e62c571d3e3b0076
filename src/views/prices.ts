// Cost estimates, from the price library's bundled data and the person's own file. Nothing is downloaded.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Cache, stampOf } from '../base/cache.js';
import { causeOf, UsageError } from '../base/diagnostics.js';
import { isObject, type Json } from '../base/json.js';
import type { RequestSummary } from './request.js';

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
    throw new UsageError(`${path}: ${causeOf(error)}`);
  }
  const example = 'such as {"kimi-for-coding": "kimi-k2.5", "my-model": {"input": 0.6, "output": 2.5}}';
  if (!isObject(json)) throw new UsageError(`${path}: must be a JSON object, ${example}`);
  for (const [model, entry] of Object.entries(json))
    if (!isPriceEntry(entry))
      throw new UsageError(`${path}: ${JSON.stringify(model)} must be ${PRICE_ENTRY}, ${example}`);
  return json as unknown as Prices;
}

/** Dollars, or nothing when the model has no price. */
export type Estimate = (request: RequestSummary) => number | undefined;

interface Model {
  requested?: string;
  alias?: string;
}

const NO_PRICE: Estimate = () => undefined;

/** An estimate for each of the models. The library is slow to load, so what it says of a name is cached. */
export async function loadEstimates(
  models: readonly Model[],
  { prices = {}, cache: useCache = true }: { prices?: Prices; cache?: boolean },
): Promise<(model: Model) => Estimate> {
  const own = new Map<string | undefined, Price | string>(Object.entries(prices));
  const priceOf = ({ requested, alias }: Model): Price | string | undefined => {
    const entry = own.get(requested) ?? own.get(alias) ?? requested;
    return typeof entry === 'string' ? (own.get(entry) ?? entry) : entry;
  };
  const file = fileURLToPath(import.meta.resolve('@pydantic/genai-prices'));
  const [cache, stamp] = [useCache ? new Cache<Price | null>('prices', file) : undefined, stampOf([file])];
  const listed = new Map<string | undefined, Estimate>();
  for (const name of new Set(models.map(priceOf))) {
    if (typeof name !== 'string') continue;
    let price: Price | Estimate | null | undefined = cache?.get(name, stamp);
    if (price === undefined) {
      price = await listPrice(name);
      if (typeof price !== 'function') cache?.set(name, stamp, price);
    }
    if (price) listed.set(name, typeof price === 'function' ? price : atPrice(price));
  }
  cache?.save(() => true);
  return (model) => {
    const price = priceOf(model);
    return typeof price === 'object' ? atPrice(price) : (listed.get(price) ?? NO_PRICE);
  };
}

/** A flat price, or an estimate where the price depends on a request's size or time. */
async function listPrice(name: string): Promise<Price | Estimate | null> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  // Old releases record only an alias, which is usually `<provider>/<model>`.
  const model = [name, name.slice(name.lastIndexOf('/') + 1)].find((candidate) => calcPrice({}, candidate));
  const found = model === undefined ? null : calcPrice({}, model);
  if (model === undefined || !found || Object.keys(found.model_price).length === 0) return null;
  const {
    input_mtok: input,
    output_mtok: output,
    cache_read_mtok: cacheRead,
    cache_write_mtok: cacheWrite,
  } = found.model_price;
  const flat =
    !Array.isArray(found.model.prices) &&
    [input, output, cacheRead ?? 0, cacheWrite ?? 0].every((rate) => typeof rate === 'number');
  if (flat && found.total_price === 0) return { input, output, cacheRead, cacheWrite } as Price;
  return ([, at, , , , input_tokens, cacheRead, cacheWrite, output_tokens]) =>
    calcPrice(
      {
        input_tokens: input_tokens ?? 0,
        cache_read_tokens: cacheRead ?? 0,
        cache_write_tokens: cacheWrite ?? 0,
        output_tokens: output_tokens ?? 0,
      },
      model,
      { providerId: found.provider.id, timestamp: at === null ? undefined : new Date(at) },
    )?.total_price;
}

const atPrice =
  ({ input, output, cacheRead = input, cacheWrite = input }: Price): Estimate =>
  (request) => {
    const [read, written] = [request[6] ?? 0, request[7] ?? 0];
    return (
      (((request[5] ?? 0) - read - written) * input +
        read * cacheRead +
        written * cacheWrite +
        (request[8] ?? 0) * output) /
      1e6
    );
  };
