import { oneLine, type Screen } from './printout.js';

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
export async function tableLines<Row>(
  columns: Column<Row>[],
  rows: readonly Row[],
  screen: Screen,
  { footer = false } = {},
): Promise<string[]> {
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
  let excess =
    screen.columns !== undefined
      ? widths.reduce((total, width) => total + width + GAP.length, -GAP.length) - screen.columns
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
  return cells.map((line, at) => {
    const text = columns
      .map((column, index) => fit(line[index] ?? '', column, widths[index] ?? 0))
      .join(GAP)
      .trimEnd();
    return at === 0 || (footer && at === rows.length) ? screen.paint('bold', text) : text;
  });
}
