// A quicker reading for views that only count. Most of a journal is text that they do not need, so a line that
// a pattern proves to be such text, and sound JSON, is not parsed. Any other line is, and damage is still found.
import { isUtf8 } from 'node:buffer';
import type { LineOptions, Skipper } from '../../base/input-file.js';
import { asObject } from '../../base/json.js';
import { KiB } from '../../base/limits.js';
import type { JournalLine } from '../map/context.js';
import { isOnlyKept } from '../map/handlers.js';
import { readLine, type SourceLine } from './journal.js';
import { MIRROR, nested, SCALAR, STRING } from './shapes.js';

const members = (names: string, shape: string): string => `(?:,"(?:${names})":${shape})*`;
const loopEvent = (fields: string): string =>
  String.raw`\{"type":"context\.append_loop_event"${members('agentId', SCALAR)},"event":\{${fields}\}`;

const PART_OR_CALL = loopEvent(
  String.raw`"type":"(?:content\.part|tool\.call)"${members('uuid|turnId|step', SCALAR)},"stepUuid":"([\w-]*)"` +
    members('part|toolCallId|name|args|display|description|traceId', nested(3)),
);
/** Not one that may name a subagent, which tells which turn to charge that agent's tokens to. */
const RESULT = loopEvent(
  String.raw`"type":"tool\.result"${members('parentUuid|toolCallId', SCALAR)},"result":\{"output":(?!"(?:[<at]|\\u))` +
    String.raw`${STRING}${members('isError|note|truncated|durationMs', SCALAR)}\}`,
);
const MEASURE = String.raw`\{"type":"token_counting\.measured"${members('agentId|length|tokens', SCALAR)}`;
const UNNEEDED = new RegExp(
  String.raw`(?:(?:${PART_OR_CALL}|${RESULT}|${MEASURE})${members('time', SCALAR)}\}|${MIRROR})\r?\n`,
  'y',
);

const SNAPSHOT = new RegExp(String.raw`^\{"type":"llm\.tools_snapshot"${members('agentId|hash', SCALAR)},"tools":`);
/** The last few tool tables that parsed. Nearly every lane repeats one, and it is most of a short lane. */
const soundTables: Buffer[] = [];

/** The tool table of a snapshot's line, with whatever else stands before its time. */
function tableOf(bytes: Buffer): Buffer | undefined {
  const head = bytes.length > 4 * KiB ? SNAPSHOT.exec(bytes.toString('latin1', 0, 200))?.[0] : undefined;
  const time = head && /,"time":[1-9]\d*\}$/.exec(bytes.toString('latin1', bytes.length - 30))?.[0];
  return head && time && isUtf8(bytes) ? bytes.subarray(head.length, -time.length) : undefined;
}

/** These are mapped, but to nothing that is counted. */
const UNCOUNTED = new Set<unknown>([
  'llm.tools_snapshot',
  'task.terminated',
  'plan.revision',
  'file_history.tracked',
  'file_history.checkpoint',
]);

/** V8 allocates a longer string far more slowly. */
const BLOCK_BYTES = 120 * KiB;

export function* skimLines(lines: (options: LineOptions) => Iterable<SourceLine>): Generator<JournalLine> {
  // A part or call of any other step would open that step, and may not be skipped.
  let openStep: unknown;
  const skipper: Skipper = (block) => {
    // One character for each byte keeps the offsets.
    const text = isUtf8(block) ? block.toString('latin1') : '';
    return (start) => {
      UNNEEDED.lastIndex = start;
      const match = UNNEEDED.exec(text);
      return match && (match[1] ?? openStep) === openStep ? UNNEEDED.lastIndex : undefined;
    };
  };

  for (const raw of lines({ skipper, chunkBytes: BLOCK_BYTES })) {
    const table = tableOf(raw.bytes);
    if (table && soundTables.some((sound) => sound.equals(table))) continue;
    const line = readLine(raw);
    if (!line) continue;
    const { type, event } = (line.problem === undefined ? line.records[0] : undefined) ?? {};
    if (table && type === 'llm.tools_snapshot' && soundTables.push(Buffer.from(table)) > 8) soundTables.shift();
    if (UNCOUNTED.has(type) || isOnlyKept(type)) continue;
    const loop = type === 'context.append_loop_event' ? asObject(event) : undefined;
    if (type !== 'llm.request' && type !== 'usage.record')
      openStep = loop?.type === 'step.begin' ? loop.uuid : undefined;
    yield line;
  }
}
