// The text of a running session. Each reading of it gives only what the earlier ones did not.
import { printable } from '../../base/printable.js';
import { painter } from '../../base/style.js';
import { Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { allEntries, entriesInFocus, isOwnNote, type Entry } from '../../session/entry.js';
import type { RenderOptions } from './index.js';
import { entryLines, renderText, type Printer } from './text.js';

const keyOf = ({ agentId, records: [{ id }] }: Entry): string => `${agentId}#${id}`;

/** The note that ends a turn which has no end yet would be untrue a moment later. */
const withoutOpenEnd = (entries: readonly Entry[]): Entry[] =>
  entries
    .filter(
      (entry, at) =>
        !(
          at === entries.length - 1 &&
          isOwnNote(entry) &&
          entry.kind === 'note' &&
          entry.text.startsWith('Turn unfinished')
        ),
    )
    .map((entry) => ({
      ...entry,
      ...(entry.kind === 'message' && entry.turn?.outcome === 'unfinished' && { turn: undefined }),
      runs: entry.runs.map((run) => ({ ...run, entries: withoutOpenEnd(run.entries) })),
    }));

export class GrowingText {
  readonly #printer: Printer;
  /** By entry, how far it had come when it was printed. */
  readonly #printed = new Map<string, number>();
  #hasHead = false;

  constructor({ timezone, color, maxLines }: RenderOptions) {
    this.#printer = { clock: new Clock(timezone), color, maxLines, paint: painter(color === true) };
  }

  *news(transcript: Transcript): Generator<string> {
    const session = { ...transcript.session, uncommittedBytes: 0 };
    if (!this.#hasHead) yield* renderText({ ...transcript, session, entries: [], folded: 0 }, this.#printer);
    this.#hasHead = true;
    // A reference to a record says where to begin.
    const entries = transcript.entries.slice(transcript.entries.indexOf(entriesInFocus(transcript)[0] as Entry));
    for (const entry of withoutOpenEnd(entries)) for (const line of this.#newLines(entry)) yield `${line}\n`;
  }

  #newLines(entry: Entry): string[] {
    const before = this.#printed.get(keyOf(entry));
    if (before === undefined) {
      for (const each of allEntries([entry])) this.#printed.set(keyOf(each), this.#progressOf(each));
      return entryLines(entry, this.#printer);
    }
    const bar = this.#printer.paint('magenta', '│');
    const ofAgents = entry.runs.flatMap(({ agentId, entries }) => {
      const lines = entries.flatMap((inner) => this.#newLines(inner));
      const name = this.#printer.paint('magenta', printable(agentId).replaceAll('\n', ' '));
      return lines.length === 0 ? [] : ['', `  ${bar} ${name}`, ...lines.map((line) => `  ${bar} ${line}`.trimEnd())];
    });
    const now = this.#progressOf(entry);
    if (now <= before) return ofAgents;
    this.#printed.set(keyOf(entry), now);
    // A call is printed again with its result, and a reply only goes on.
    return [...ofAgents, ...this.#ownLines(entry).slice(entry.kind === 'tool' ? 0 : before)];
  }

  #progressOf(entry: Entry): number {
    return entry.kind === 'tool' ? Number(entry.result !== undefined) : this.#ownLines(entry).length;
  }

  #ownLines(entry: Entry): string[] {
    return entryLines({ ...entry, runs: [] }, this.#printer);
  }
}
