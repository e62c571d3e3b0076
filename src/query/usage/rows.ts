// The rows of `usage`: one for each combination of keys, in an order.
import { compare, upsert } from '../../base/collections.js';
import { sizeOf } from '../../session/tokens.js';
import type { Grouping, UsageOrder } from '../choices.js';
import { finishFigures, noFigures, type Figures } from './figures.js';
import { grouperFor, isPeriod, type Calendar, type Counted, type Place, type RowLabel } from './groups.js';

export type UsageRow = RowLabel & Figures;

type Order = (a: UsageRow, b: UsageRow) => number;

const MEASURES: Record<UsageOrder, (row: UsageRow) => number> = {
  tokens: sizeOf,
  cost: ({ pricedCost }) => pricedCost ?? -1,
  requests: ({ requests }) => requests,
};

/** Where two groupings set one field of a label, the finer counts. */
const COARSE_FIRST: Grouping[] = ['agent-name', 'session', 'agent', 'turn', 'request'];

export class UsageRows {
  readonly #rows = new Map<string, UsageRow>();

  constructor(
    private readonly groupings: readonly Grouping[],
    private readonly calendar: Calendar,
  ) {}

  /** Gives the row of each request of one lane. */
  finderFor(place: Place): (request: Counted) => UsageRow {
    const groupers = this.groupings.map((by) => ({ by, ...grouperFor(by, place, this.calendar) }));
    const labellers = groupers.toSorted((a, b) => COARSE_FIRST.indexOf(a.by) - COARSE_FIRST.indexOf(b.by));
    const newRow = (request: Counted): UsageRow => {
      const keys = Object.fromEntries(groupers.map(({ by, key }) => [by, key(request)]));
      const label = labellers.reduce((all, { label: of }) => ({ ...all, ...of?.(request) }), {});
      return { key: Object.values(keys).join(' | '), keys, ...label, ...noFigures() };
    };
    const [only] = groupers.length === 1 ? groupers : [];
    return (request) => {
      const id = only ? only.key(request) : JSON.stringify(groupers.map(({ key }) => key(request)));
      return upsert(this.#rows, id, () => newRow(request));
    };
  }

  /** Times run forward, and a limit keeps the latest. Otherwise the largest come first, and a limit keeps those. */
  finish(sort: UsageOrder | undefined, limit: number): { rows: UsageRow[]; moreRows: number } {
    const byTime = sort ? [] : this.groupings.flatMap(timeOrderOf);
    const measure = MEASURES[sort ?? 'tokens'];
    const isTimeline = byTime.length > 0 && byTime.length === this.groupings.length;
    const bySize: Order[] = isTimeline ? [] : [(a, b) => measure(b) - measure(a), (a, b) => compare(a.key, b.key)];
    const all = [...this.#rows.values()].map(finishFigures).sort(inTurn([...byTime, ...bySize]));
    const latestFirst: Order = (a, b) => inTurn(byTime)(b, a);
    const kept = new Set(
      limit === 0
        ? all
        : all
            .toReversed()
            .sort(inTurn([latestFirst, ...bySize]))
            .slice(0, limit),
    );
    const rows = all.filter((row) => kept.has(row));
    return { rows, moreRows: all.length - rows.length };
  }
}

/** Each order breaks the ties of those before it. */
const inTurn =
  (orders: readonly Order[]): Order =>
  (a, b) =>
    orders.reduce((result, order) => result || order(a, b), 0);

function timeOrderOf(by: Grouping): Order[] {
  if (isPeriod(by)) return [(a, b) => compare(a.keys[by] ?? '', b.keys[by] ?? '')];
  return by === 'turn' || by === 'request' ? [(a, b) => compare(a.at ?? '', b.at ?? '')] : [];
}
