// The text of a running session. Each reading of it gives only what the earlier ones did not.
import { textOf } from '../../asr/model.js';
import { painter } from '../../base/style.js';
import { Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { MARKER_START } from '../../redact/marker.js';
import { allEntries, entriesInFocus, type Entry, type ToolEntry } from '../../session/entry.js';
import { awaitsApproval, settledAmong } from '../../session/settled.js';
import { describeCall } from './calls.js';
import type { RenderOptions } from './index.js';
import { callHeading, entryLines, oneLine, renderText, type Printer } from './text.js';
import { itemText } from './wording.js';

const REWRITTEN = '! The journal was cut or rewritten, so some of the above is no longer in it';

const keyOf = ({ agentId, records: [{ id }] }: Entry): string => `${agentId}#${id}`;

/** What stays the same of a message or a call while the journal only grows, though a reply may get longer. */
const essenceOf = (entry: Entry): string =>
  entry.kind === 'message' ? textOf(entry.message.content) : entry.kind === 'tool' ? (entry.call?.callId ?? '') : '';

export class GrowingText {
  readonly #printer: Printer;
  /** The messages and calls so far, with how many of their lines are printed. */
  readonly #printed = new Map<string, { essence: string; lines: number }>();
  /** A note is known by its text too, since a later line may add the cause. */
  readonly #noted = new Set<string>();
  /** The heading of the subagent that was printed last, which is empty for the session's own agent. */
  #speaker?: string;

  constructor({ timezone, color, maxLines }: RenderOptions) {
    this.#printer = { clock: new Clock(timezone), color, maxLines, paint: painter(color === true) };
  }

  *news(transcript: Transcript): Generator<string> {
    const session = { ...transcript.session, uncommittedBytes: 0 };
    if (this.#speaker === undefined)
      yield* renderText({ ...transcript, session, entries: [], folded: 0 }, this.#printer);
    this.#speaker ??= '';
    if (this.#forgetRewritten(transcript.entries)) yield `\n${this.#printer.paint('red', REWRITTEN)}\n`;
    // A reference to a record says where to begin.
    const start = transcript.entries.indexOf(entriesInFocus(transcript)[0] as Entry);
    for (const line of this.#newLines(transcript.entries.slice(start), '', 0)) yield `${line}\n`;
  }

  /** Returns whether something that was printed has gone, or has given its place to something else. */
  #forgetRewritten(entries: readonly Entry[]): boolean {
    const now = new Map(Array.from(allEntries(entries), (entry) => [keyOf(entry), essenceOf(entry)]));
    const before = this.#printed.size;
    for (const [key, { essence }] of this.#printed) {
      const text = now.get(key);
      // A secret that has just become known changes a text too.
      if (!text?.startsWith(essence) && !text?.includes(MARKER_START)) this.#printed.delete(key);
    }
    return this.#printed.size < before;
  }

  *#newLines(entries: readonly Entry[], speaker: string, depth: number): Generator<string> {
    const isSettled = settledAmong(entries);
    for (const [at, entry] of entries.entries()) {
      // A subagent's work comes after the start of its call, and before the result that reports it.
      const [isCall, isFinal] = [entry.kind === 'tool', isSettled(entry, at)];
      if (entry.kind === 'tool' && (entry.runs.length > 0 || !isFinal))
        yield* this.#placed(this.#startOf(entry), speaker, depth);
      if (!isCall) yield* this.#placed(this.#restOf(entry, isFinal), speaker, depth);
      for (const { agentId, item, entries: inner } of entry.runs)
        yield* this.#newLines(inner, oneLine(`Subagent ${agentId}${itemText(item)}`), depth + 1);
      if (isCall && isFinal) yield* this.#placed(this.#restOf(entry, true), speaker, depth);
    }
  }

  /** Subagents work side by side, so each stretch says whose it is. */
  *#placed(lines: string[], speaker: string, depth: number): Generator<string> {
    if (lines.length === 0) return;
    const bars = (count: number): string => this.#printer.paint('magenta', '  │ '.repeat(count));
    if (speaker !== this.#speaker && depth > 0)
      yield `\n${bars(depth - 1)}${this.#printer.paint('magenta', `  ┌ ${speaker}`)}`;
    this.#speaker = speaker;
    for (const line of lines) yield `${bars(depth)}${line}`.trimEnd();
  }

  #startOf(entry: ToolEntry): string[] {
    if (this.#printed.has(keyOf(entry))) return [];
    this.#printed.set(keyOf(entry), { essence: essenceOf(entry), lines: 0 });
    const { paint } = this.#printer;
    return ['', `${callHeading(describeCall(entry), paint)}  ${paint('dim', '(started)')}`];
  }

  #restOf(entry: Entry, isSettled: boolean): string[] {
    const key = keyOf(entry);
    if (entry.kind === 'note') {
      const known = `${key} ${entry.text}`;
      if ((!isSettled && !awaitsApproval(entry)) || this.#noted.has(known)) return [];
      this.#noted.add(known);
      const text = isSettled ? entry.text : entry.text.replace(/^[^:]*/, 'Waiting for your approval');
      return entryLines({ ...entry, text, runs: [] }, this.#printer);
    }
    const { essence, lines: before = 0 } = this.#printed.get(key) ?? {};
    if (before > 0 && essence === essenceOf(entry)) return [];
    const isOpen = entry.kind === 'message' && entry.turn?.outcome === 'unfinished';
    const lines = entryLines({ ...entry, ...(isOpen && { turn: undefined }), runs: [] }, this.#printer);
    this.#printed.set(key, { essence: essenceOf(entry), lines: lines.length });
    return lines.slice(before);
  }
}
