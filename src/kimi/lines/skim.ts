// A quicker reading for views that only count. Most of a journal is text that they do not need, so a line that
// the scanner proves to be such text, and sound JSON, is not parsed. Any other line is, and damage is still found.
import type { LineOptions, Skipper } from '../../base/input-file.js';
import { asObject, asString, type JsonObject } from '../../base/json.js';
import type { JournalLine } from '../map/context.js';
import { isOnlyKept } from '../map/handlers.js';
import { readLine, type SourceLine } from './journal.js';
import { LineScanner } from './line-scanner.js';

const LOOP_EVENT = 'context.append_loop_event';

/** These are mapped, but to nothing that is counted. */
const UNCOUNTED = new Set<unknown>([
  'llm.tools_snapshot',
  'task.terminated',
  'subagent.completed',
  'subagent.failed',
  'subagent.cancelled',
  'plan.revision',
  'file_history.tracked',
  'file_history.checkpoint',
]);

const isUncounted = (type: unknown): boolean => isOnlyKept(type) || UNCOUNTED.has(type);

/** How an output begins that names a subagent, which tells which turn to charge that agent's tokens to. */
const MAY_NAME_AGENT = /^(?:<|agent_id|task_id|[a-z_]*\\u)/;

/** Each lane that is being read needs its own, because the scanner holds its lines. */
const spareScanners: LineScanner[] = [];

class Skimmer implements Skipper, Disposable {
  readonly #scanner = spareScanners.pop() ?? new LineScanner();
  readonly buffer = this.#scanner.buffer;
  /** A part or call of any other step would open that step, and may not be skipped. */
  #openStep?: string;
  /** Whether the line that is read next has been found plain. */
  #isPlain = false;

  skip(start: number): number | undefined {
    const end = this.#scanner.plainLineAt(start);
    if (end !== undefined && this.#isUnneeded()) return end;
    this.#isPlain = end !== undefined;
    return undefined;
  }

  read(raw: SourceLine): JournalLine | undefined {
    const line = this.#isPlain ? this.#parse(raw) : readLine(raw);
    this.#isPlain = false;
    const record = line?.problem === undefined ? line?.records[0] : undefined;
    const type = record?.type;
    if (!line || isUncounted(type)) return undefined;
    if (type === 'llm.request' || type === 'usage.record') return line;
    const event = type === LOOP_EVENT ? asObject(record?.event) : undefined;
    this.#openStep = event?.type === 'step.begin' ? asString(event.uuid) : undefined;
    return line;
  }

  [Symbol.dispose](): void {
    spareScanners.push(this.#scanner);
  }

  #parse({ number, bytes }: SourceLine): JournalLine {
    const record = JSON.parse(bytes.toString(this.#scanner.encoding)) as JsonObject;
    return { number, size: bytes.length, records: [record] };
  }

  #isUnneeded(): boolean {
    const scanner = this.#scanner;
    const { type } = scanner;
    if (type !== LOOP_EVENT) return isUncounted(type);
    const { eventType } = scanner;
    if (eventType === 'content.part' || eventType === 'tool.call')
      return this.#openStep !== undefined && scanner.stepUuid === this.#openStep;
    const opening = eventType === 'tool.result' ? scanner.outputOpening : undefined;
    return opening !== undefined && !MAY_NAME_AGENT.test(opening);
  }
}

export function* skimLines(lines: (options: LineOptions) => Iterable<SourceLine>): Generator<JournalLine> {
  using skimmer = new Skimmer();
  for (const raw of lines({ skipper: skimmer.buffer.length > 0 ? skimmer : undefined })) {
    const line = skimmer.read(raw);
    if (line) yield line;
  }
}
