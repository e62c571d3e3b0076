export type Counts = Record<string, number>;

/** Without a prototype, so that a name from a journal such as `constructor` counts like any other. */
export const newCounts = (): Counts => Object.create(null) as Counts;

export function addCounts(into: Counts, from: Counts = {}): Counts {
  for (const [name, count] of Object.entries(from)) into[name] = (into[name] ?? 0) + count;
  return into;
}

export function sum<T>(items: Iterable<T>, of: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += of(item);
  return total;
}

export const total = (counts: Counts): number => sum(Object.values(counts), (count) => count);

export function upsert<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

export function groupBy<T, K>(items: Iterable<T>, key: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) upsert(groups, key(item), () => []).push(item);
  return groups;
}

export function uniqueBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return [...groupBy(items, key).values()].map((group) => group[0] as T);
}

/** Code-unit order, which no locale can change. */
export const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const sortedBy = <T>(items: Iterable<T>, key: (item: T) => string): T[] =>
  [...items].sort((a, b) => compare(key(a), key(b)));
