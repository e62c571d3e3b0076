// Cost estimates, from the price library's bundled data and the person's own prices. Nothing is downloaded.
import { fileURLToPath } from 'node:url';
import { Cache, stampOf } from '../../base/cache.js';
import { nameOfModel, type ModelName } from '../../session/lane-summary.js';
import type { ModelRequest } from '../../session/request.js';
import { isNameOf, listedName, withoutProvider } from './model-names.js';
import type { Price, Prices } from './prices.js';

/** Dollars, or nothing when the model has no price. */
export type Estimate = (request: ModelRequest) => number | undefined;

const NO_PRICE: Estimate = () => undefined;

/** What the price list says of each name: a flat price, an estimate where it is not flat, or null. */
export type ListPrices = Map<string, Price | Estimate | null>;

interface PriceOptions {
  prices?: Prices;
  cache?: boolean;
}

/** The person's own price for a model, or the name to look up in the list. */
function priceOf(model: ModelName, prices: Prices = {}): Price | string | undefined {
  const own = (name: string | undefined): Price | string | undefined =>
    name !== undefined && Object.hasOwn(prices, name) ? prices[name] : undefined;
  const entry = own(model.served) ?? own(model.requested) ?? own(model.alias) ?? nameOfModel(model);
  const price = typeof entry === 'string' ? (own(entry) ?? entry) : entry;
  return typeof price === 'string' ? (own(listedName(price)) ?? listedName(price)) : price;
}

export const namesToLookUp = (models: readonly ModelName[], prices: Prices | undefined): string[] =>
  [...new Set(models.map((model) => priceOf(model, prices)))].filter((name) => typeof name === 'string');

/** The library is slow to load, so what it says of a name is cached. */
export async function loadListPrices(
  models: readonly ModelName[],
  { prices, cache: useCache = true }: PriceOptions,
): Promise<ListPrices> {
  const file = fileURLToPath(import.meta.resolve('@pydantic/genai-prices'));
  const cache = useCache
    ? new Cache<Price | null>('facts', ['prices', file], stampOf([file], { ours: true }))
    : undefined;
  const listed: ListPrices = new Map();
  for (const name of namesToLookUp(models, prices)) {
    let price: Price | Estimate | null | undefined = cache?.get(name);
    if (price === undefined) {
      price = await listPrice(name);
      if (typeof price !== 'function') cache?.set(name, price);
    }
    listed.set(name, price);
  }
  cache?.save();
  return listed;
}

export const estimatesAt =
  (listed: ListPrices, prices: Prices | undefined) =>
  (model: ModelName): Estimate => {
    const own = priceOf(model, prices);
    const price = typeof own === 'string' ? listed.get(own) : own;
    const estimate = typeof price === 'function' ? price : price ? atPrice(price) : NO_PRICE;
    return (request) => estimate(withWholeInput(request));
  };

/** An estimate for each of the models. */
export const loadEstimates = async (
  models: readonly ModelName[],
  options: PriceOptions,
): Promise<(model: ModelName) => Estimate> => estimatesAt(await loadListPrices(models, options), options.prices);

/** Cached tokens are part of the input. A stream that states less input than that must not get a negative cost. */
function withWholeInput(request: ModelRequest): ModelRequest {
  const cached = (request.cacheReadTokens ?? 0) + (request.cacheWriteTokens ?? 0);
  return cached > (request.inputTokens ?? 0) ? { ...request, inputTokens: cached } : request;
}

/** A flat price, or an estimate where the price depends on a request's size or time. */
async function listPrice(name: string): Promise<Price | Estimate | null> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  const model = [name, withoutProvider(name)].find((candidate) => {
    const listed = calcPrice({}, candidate)?.model;
    return listed && isNameOf(candidate, listed);
  });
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
  return ({ at, inputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0, outputTokens = 0 }) =>
    calcPrice(
      {
        input_tokens: inputTokens,
        cache_read_tokens: cacheReadTokens,
        cache_write_tokens: cacheWriteTokens,
        output_tokens: outputTokens,
      },
      model,
      { providerId: found.provider.id, timestamp: at === undefined ? undefined : new Date(at) },
    )?.total_price;
}

const atPrice =
  ({ input, output, cacheRead = input, cacheWrite = input }: Price): Estimate =>
  ({ inputTokens = 0, cacheReadTokens: read = 0, cacheWriteTokens: written = 0, outputTokens = 0 }) =>
    ((inputTokens - read - written) * input + read * cacheRead + written * cacheWrite + outputTokens * output) / 1e6;
