// A quicker reading for views that only count. Most of a journal is text that they do not need, so a line that
// a pattern proves to be such text, and sound JSON, is not parsed. Any other line is, and damage is still found.
import { isUtf8 } from 'node:buffer';
import { asObject } from '../base/json.js';
import { KiB, LIMITS } from '../base/limits.js';
import { readLine, type JournalLine, type SourceLine } from './journal.js';
import { isOnlyKept } from './map/handlers.js';

const PLAIN = String.raw`[^"\\\x00-\x1f]*`;
const STRING = String.raw`"${PLAIN}(?:\\(?:["\\/bfnrt]|u[\dA-Fa-f]{4})${PLAIN})*"`;
const SCALAR = String.raw`(?:${STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null)`;

/** Compact JSON, nested no deeper than `levels`. */
function value(levels: number): string {
  if (levels === 0) return SCALAR;
  const inner = value(levels - 1);
  return String.raw`(?:${SCALAR}|\{(?:${STRING}:${inner}(?:,(?=")|(?=\})))*\}|\[(?:${inner}(?:,(?!\])|(?=\])))*\])`;
}

const members = (names: string, shape: string): string => `(?:,"(?:${names})":${shape})*`;
const loopEvent = (fields: string): string =>
  String.raw`\{"type":"context\.append_loop_event"${members('agentId', SCALAR)},"event":\{${fields}\}`;

const MIRROR = String.raw`\{"message":${value(4)},"type":"agent\.message\.appended"`;
const PART_OR_CALL = loopEvent(
  String.raw`"type":"(?:content\.part|tool\.call)"${members('uuid|turnId|step', SCALAR)},"stepUuid":"([\w-]*)"` +
    members('part|toolCallId|name|args|display|description|traceId', value(3)),
);
/** Not one that may name a subagent, which tells which turn to charge that agent's tokens to. */
const RESULT = loopEvent(
  String.raw`"type":"tool\.result"${members('parentUuid|toolCallId', SCALAR)},"result":\{"output":(?!"(?:[<at]|\\u))` +
    String.raw`${STRING}${members('isError|note|truncated|durationMs', SCALAR)}\}`,
);
const MEASURE = String.raw`\{"type":"token_counting\.measured"${members('agentId|length|tokens', SCALAR)}`;
const UNNEEDED = new RegExp(
  String.raw`^(?:${MIRROR}|${PART_OR_CALL}|${RESULT}|${MEASURE})${members('time|kind', SCALAR)}\}$`,
);

const SNAPSHOT = new RegExp(String.raw`^\{"type":"llm\.tools_snapshot"${members('agentId|hash', SCALAR)},"tools":`);
/** The last few tool tables that parsed. Nearly every lane repeats one, and it is most of a short lane. */
const soundTables: string[] = [];

/** The tool table of a snapshot's line, with whatever else stands before its time. */
function tableOf(text: string): string | undefined {
  const [head, time] = [SNAPSHOT.exec(text), /,"time":[1-9]\d*\}$/.exec(text.slice(-30))];
  return head && time ? text.slice(head[0].length, -time[0].length) : undefined;
}

export function* skimLines(lines: Iterable<SourceLine>): Generator<JournalLine> {
  // A part or call of any other step would open that step, and may not be skipped.
  let openStep: unknown;
  for (const raw of lines) {
    const text = raw.bytes.length <= LIMITS.inlineBytes ? raw.bytes.toString('latin1') : '';
    const match = UNNEEDED.exec(text);
    if (match && (match[1] ?? openStep) === openStep && isUtf8(raw.bytes)) continue;
    const table = text.length > 4 * KiB ? tableOf(text) : undefined;
    if (table !== undefined && soundTables.includes(table) && isUtf8(raw.bytes)) continue;

    const line = readLine(raw);
    if (!line) continue;
    const { type, event } = (line.problem === undefined ? line.records[0] : undefined) ?? {};
    if (type === 'llm.tools_snapshot') {
      if (table !== undefined && soundTables.push(table) > 8) soundTables.shift();
    } else if (!isOnlyKept(type)) {
      const loop = type === 'context.append_loop_event' ? asObject(event) : undefined;
      if (type !== 'llm.request' && type !== 'usage.record')
        openStep = loop?.type === 'step.begin' ? loop.uuid : undefined;
      yield line;
    }
  }
}
