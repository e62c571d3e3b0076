import { groupDigits } from '../base/diagnostics.js';
import { oneLine, paint, printAll } from './output.js';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => string;
  right?: boolean;
  /** May be shortened to fit: at its end, or for a path at its start. */
  cut?: 'end' | 'start';
}

const GAP = '  ';
const WIDEST = 60;
const NARROWEST = 12;

/** Aligns CJK text and emoji too. With `footer`, the last row is set off as a total. */
export async function printTable<Row>(
  columns: Column<Row>[],
  rows: readonly Row[],
  { footer = false } = {},
): Promise<void> {
  const cells = [
    columns.map(({ title }) => title),
    ...rows.map((row) => columns.map(({ cell }) => oneLine(cell(row)))),
  ];
  const narrow = (text: string): boolean => !/[^\x20-\x7e…—█░]/.test(text);
  const wide = cells.every((line) => line.every(narrow)) ? undefined : (await import('string-width')).default;
  const widthOf = (text: string): number => (wide && !narrow(text) ? wide(text) : text.length);

  const widths = columns.map(({ cut }, index) =>
    Math.min(
      cut ? WIDEST : Infinity,
      cells.reduce((most, line) => Math.max(most, widthOf(line[index] ?? '')), 0),
    ),
  );
  let excess = process.stdout.isTTY
    ? widths.reduce((total, width) => total + width + GAP.length, -GAP.length) - process.stdout.columns
    : 0;
  for (; excess > 0; excess--) {
    const flexible = widths.map((width, index) => (columns[index]?.cut ? width : 0));
    const widest = Math.max(...flexible);
    if (widest <= NARROWEST) break;
    widths[flexible.indexOf(widest)] = widest - 1;
  }

  const fit = (text: string, { right, cut }: Column<Row>, width: number): string => {
    let shown = text;
    if (widthOf(text) > width) {
      const kept = cut === 'start' ? Array.from(text).slice(-width) : Array.from(text).slice(0, width);
      while (widthOf(kept.join('')) >= width) kept.splice(cut === 'start' ? 0 : -1, 1);
      shown = cut === 'start' ? `…${kept.join('')}` : `${kept.join('')}…`;
    }
    const padding = ' '.repeat(Math.max(0, width - widthOf(shown)));
    return right ? padding + shown : shown + padding;
  };
  await printAll(
    cells.map((line, at) => {
      const text = columns
        .map((column, index) => fit(line[index] ?? '', column, widths[index] ?? 0))
        .join(GAP)
        .trimEnd();
      return `${at === 0 || (footer && at === rows.length) ? paint('bold', text) : text}\n`;
    }),
  );
}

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
