import { sum } from '../../base/collections.js';
import { oneLine, type Screen } from './printout.js';
import { fit, measureFor } from './widths.js';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => string;
  right?: boolean;
  /** May be shortened to fit: at its end, or for a path at its start. */
  cut?: 'end' | 'start';
  /** Stands in for `cell` in a table that is too wide. */
  brief?: (row: Row) => string;
  /** If that is not enough, it is left out: the lowest number first. */
  spare?: number;
  /** It is left out only if the table is too wide with every text at its shortest. */
  lastToGo?: boolean;
  /** In a table that is too wide, it goes on a line of its own under its row. */
  below?: boolean;
}

const GAP = '  ';
const WIDEST = 60;
/** Other things give way before a text is cut shorter than this. */
const READABLE = 28;
const NARROWEST = 8;

interface Filled<Row> extends Column<Row> {
  /** The title, then a text for each row. */
  texts: string[];
  width: number;
}

/** Aligns CJK text and emoji too. With `footer`, the last row is set off as a total. */
export async function tableLines<Row>(
  columns: Column<Row>[],
  rows: readonly Row[],
  { columns: room = Infinity, paint }: Screen,
  { footer = false } = {},
): Promise<string[]> {
  const textsOf = ({ title }: Column<Row>, cell: Column<Row>['cell']): string[] => [
    title,
    ...rows.map((row) => oneLine(cell(row))),
  ];
  const full = columns.map((column) => ({ column, texts: textsOf(column, column.cell) }));
  const widthOf = await measureFor(full.flatMap(({ texts }) => texts));
  const fill = (column: Column<Row>, texts: string[]): Filled<Row> => {
    const width = texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
    return { ...column, texts, width: column.cut ? Math.min(WIDEST, width) : width };
  };

  let shown = full.map(({ column, texts }) => fill(column, texts));
  const isCramped = (): boolean => totalWidth(shown, READABLE) > room;
  const under = isCramped() ? shown.filter(({ below }) => below) : [];
  shown = shown.filter((column) => !under.includes(column));
  for (const spare of shown.filter((column) => column.spare === 0))
    if (isCramped()) shown.splice(shown.indexOf(spare), 1);
  if (isCramped()) shown = shown.map((column) => (column.brief ? fill(column, textsOf(column, column.brief)) : column));
  for (const spare of shown.filter((column) => column.spare).sort((a, b) => (a.spare ?? 0) - (b.spare ?? 0)))
    if (isCramped()) shown.splice(shown.indexOf(spare), 1);
  for (const last of shown.filter(({ lastToGo }) => lastToGo))
    if (totalWidth(shown, NARROWEST) > room) shown.splice(shown.indexOf(last), 1);
  shrink(shown, room);

  return Array.from({ length: rows.length + 1 }, (_, at) => {
    const line = shown
      .map((column) => fit(column.texts[at] ?? '', column, widthOf))
      .join(GAP)
      .trimEnd();
    const notes = under.flatMap(({ texts }) => (at > 0 && texts[at] ? wrapped(texts[at], room, GAP) : []));
    return [
      at === 0 || (footer && at === rows.length) ? paint('bold', line) : line,
      ...notes.map((note) => paint('dim', note)),
    ];
  }).flat();
}

/** Measures the table as if no text that may be cut were wider than `most`. */
const totalWidth = <Row>(columns: Filled<Row>[], most = Infinity): number =>
  sum(columns, ({ width, cut }) => (cut ? Math.min(most, width) : width) + GAP.length) - GAP.length;

function shrink<Row>(columns: Filled<Row>[], room: number): void {
  const flexible = columns.filter(({ cut }) => cut);
  for (let excess = totalWidth(columns) - room; excess > 0; excess--) {
    const [widest] = flexible.sort((a, b) => b.width - a.width);
    if (!widest || widest.width <= NARROWEST) return;
    widest.width--;
  }
}

/** Breaks a sentence at its spaces. */
export function wrapped(text: string, room = Infinity, indent = ''): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < room) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(indent + word);
  }
  return lines;
}
