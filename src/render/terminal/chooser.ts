// The screen of `pick`: the sessions, the brief of the one in focus, and the keys.
import { printable } from '../../base/printable.js';
import { Clock } from '../../base/time.js';
import type { SessionList } from '../../query/list.js';
import type { ListedSession } from '../../session/listing.js';
import { activityOf, notesOf, shortIdsOf } from './list.js';
import { oneLine, type Screen } from './printout.js';
import { lastName } from './short-forms.js';
import { fit, measureFor, wrapToWidth, type Measure } from './widths.js';

export interface View {
  matches: readonly ListedSession[];
  /** The index of the match in focus. */
  focus: number;
  /** As Markdown. It is absent while it is being read. */
  brief?: string;
  keys: string;
  columns: number;
  rows: number;
}

/** In a narrower terminal, the brief stands below the list. */
const SIDE_BY_SIDE = 76;
/** The count with the keys, and the line for typing. */
const FOOT_ROWS = 2;
const ROWS_OF_A_SESSION = 2;

const folded = (text: string): string => text.normalize().toLowerCase();

export class Chooser {
  readonly #short: (id: string) => string;
  readonly #clock: Clock;
  #texts?: string[];

  private constructor(
    private readonly list: SessionList,
    private readonly screen: Screen,
    private widthOf: Measure,
  ) {
    [this.#short, this.#clock] = [shortIdsOf(list), new Clock(screen.timezone)];
  }

  static async of(list: SessionList, screen: Screen): Promise<Chooser> {
    const texts = list.sessions.map(({ id, title, project }) => oneLine(`${id}${title}${project}`));
    return new Chooser(list, screen, await measureFor(texts));
  }

  /** Call it before a brief is shown. The first screen does not wait for the widths that only a brief may need. */
  async expectAnyText(): Promise<void> {
    this.widthOf = await measureFor(['字']);
  }

  /** The sessions that have every word in their title, project or the start of their ID. */
  matching(typed: string): ListedSession[] {
    const [{ sessions }, words] = [this.list, folded(typed).match(/\S+/g)];
    if (!words) return sessions;
    const texts = (this.#texts ??= sessions.map(({ title, project }) => folded(`${title ?? ''}\n${project ?? ''}`)));
    const has = ({ id }: ListedSession, at: number, word: string): boolean =>
      texts[at]?.includes(word) === true || this.#short(id).startsWith(word) || (word.length > 8 && id.includes(word));
    return sessions.filter((session, at) => words.every((word) => has(session, at, word)));
  }

  /** How many sessions one screen has. */
  pageSize({ columns, rows }: Pick<View, 'columns' | 'rows'>): number {
    const room = (rows - FOOT_ROWS) / (columns < SIDE_BY_SIDE ? 2 : 1);
    return Math.max(1, Math.floor(room / ROWS_OF_A_SESSION));
  }

  /** Every line but the one for typing. */
  lines(view: View): string[] {
    const { paint } = this.screen;
    // Some terminals wrap as soon as the last column is written.
    const [width, height] = [Math.max(1, view.columns - 1), Math.max(0, view.rows - FOOT_ROWS)];
    const foot = paint('dim', this.#fit(`${view.matches.length}/${this.list.sessions.length}  ${view.keys}`, width));
    const toHeight = (lineAt: (row: number) => string): string[] => [
      ...Array.from({ length: height }, (_, row) => lineAt(row)),
      foot,
    ];
    if (view.columns < SIDE_BY_SIDE) {
      const [listed, brief] = [this.#listLines(view, width), this.#briefLines(view, width)];
      const stacked = [...listed, paint('dim', '─'.repeat(width)), ...brief];
      return toHeight((row) => stacked[row] ?? '');
    }
    const left = Math.min(70, Math.floor(width * 0.48));
    const [listed, brief] = [this.#listLines(view, left), this.#briefLines(view, width - left - 3)];
    return toHeight((row) => `${listed[row] ?? ' '.repeat(left)} ${paint('dim', '│')} ${brief[row] ?? ''}`);
  }

  #listLines(view: View, width: number): string[] {
    const [{ matches, focus }, { paint }, size] = [view, this.screen, this.pageSize(view)];
    if (matches.length === 0) return [this.#fit('  No title, project or ID has that.', width)];
    const first = focus - (focus % size);
    return matches.slice(first, first + size).flatMap((session, at) => {
      const isInFocus = first + at === focus;
      const title = this.#fit(`${isInFocus ? '>' : ' '} ${session.title ?? 'Untitled session'}`, width);
      const about = [
        notesOf(session, this.#short),
        lastName(session.project ?? ''),
        activityOf(session, this.#clock),
        this.#short(session.id),
      ];
      return [
        isInFocus ? paint('bold', paint('cyan', title)) : title,
        paint('dim', this.#fit(`    ${about.filter(Boolean).join('  ')}`, width)),
      ];
    });
  }

  #briefLines({ matches, brief = 'Reading…', rows }: View, width: number): string[] {
    if (matches.length === 0) return [];
    return withoutMarkup(brief)
      .slice(0, rows)
      .flatMap(({ text, isHeading }) =>
        wrapToWidth(text, width, this.widthOf).map((line) => (isHeading ? this.screen.paint('bold', line) : line)),
      );
  }

  #fit(text: string, width: number): string {
    return fit(oneLine(text), { width }, this.widthOf);
  }
}

/** A pane has no room for a brief's signs, references, empty sections and footnote. */
function withoutMarkup(brief: string): { text: string; isHeading: boolean }[] {
  return printable(brief)
    .replace(/^## .*\n\n(?:None recorded|Nothing more)\.$|^_.*_$|^- \*\*Session:.*| ?\(`[^`\n]*#[^`\n]*`\)/gm, '')
    .split('\n')
    .filter((line) => !/^>? ?(?:`{3,}\w*)?\s*$/.test(line))
    .flatMap((line, at) => {
      const isHeading = /^#+ /.test(line);
      const text = oneLine(line.replace(/^(?:#+|>) |\\(\p{P}|\p{S})|\*\*| *\\$/gu, '$1'));
      return [...(isHeading && at > 0 ? [{ text: '', isHeading }] : []), { text, isHeading }];
    });
}
