import { groupDigits } from '../../base/diagnostics.js';

/** `1.2M`, for columns where the size matters more than the digits. */
export function roughly(count: number): string {
  const [size, unit] = (
    [
      [1e9, 'B'],
      [1e6, 'M'],
      [1e3, 'k'],
    ] as const
  ).find(([least]) => count >= least * 0.9995) ?? [1, ''];
  return unit ? `${(count / size).toFixed(count / size < 99.95 ? 1 : 0)}${unit}` : groupDigits(count);
}

/** The shortest forms, of eight characters or more, that tell these IDs apart and that every command accepts. */
export function shortIds(ids: readonly string[]): (id: string) => string {
  const bare = (id: string): string | undefined => /^(?:session|ses)_([0-9a-f]{8}-.*)/.exec(id)?.[1];
  const uuids = [...new Set(ids)].flatMap((id) => bare(id) ?? []);
  const length = [8, 13, 18].find((size) => new Set(uuids.map((uuid) => uuid.slice(0, size))).size === uuids.length);
  return (id) => (length === undefined ? undefined : bare(id)?.slice(0, length)) ?? id;
}

/** Gives a folder's own name. */
export const lastName = (path: string): string => /([^/\\]+)[/\\]*$/.exec(path)?.[1] ?? path;

/** A plus says that some requests have no price. */
export const dollars = ({ cost, pricedCost }: { cost: number | null; pricedCost: number | null }): string =>
  pricedCost === null ? '?' : `$${pricedCost.toFixed(pricedCost < 1 ? 3 : 2)}${cost === null ? '+' : ''}`;

export function bytesText(bytes: number): string {
  const unit = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  const figure = bytes / 1000 ** unit;
  return `${figure.toFixed(unit > 0 && figure < 10 ? 1 : 0)} ${['bytes', 'kB', 'MB', 'GB', 'TB'][unit]}`;
}
