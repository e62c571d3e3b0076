// A quicker reading for views that only count. Every line is still parsed, so that damage is still found.
import { isUtf8 } from 'node:buffer';
import { asObject, asString, isObject, tryParse, type JsonObject } from '../base/json.js';
import { isDeeperThan } from '../base/json-scan.js';
import { LIMITS } from '../base/limits.js';
import { readLine, type JournalLine, type SourceLine } from './journal.js';
import { isOnlyKept } from './map/handlers.js';

export function skimLine(line: SourceLine): JournalLine | undefined {
  const { number, bytes } = line;
  const record = bytes.length <= LIMITS.inlineBytes && isUtf8(bytes) ? tryParse(bytes.toString()) : undefined;
  if (!isObject(record) || isDeeperThan(LIMITS.depth, record)) return readLine(line);
  return isOnlyText(record) ? undefined : { number, records: [record] };
}

function isOnlyText(record: JsonObject): boolean {
  if (record.type !== 'context.append_loop_event')
    return isOnlyKept(record.type) || record.type === 'llm.tools_snapshot';
  const event = asObject(record.event);
  // What a subagent's call and result say of it tells which turn to charge its tokens to.
  if (event?.type === 'tool.call') return !asString(event.name)?.startsWith('Agent');
  if (event?.type === 'tool.result')
    return !/^(?:task_id: |agent_id: |<agent_swarm)/.test(asString(asObject(event.result)?.output) ?? '');
  return event?.type === 'content.part';
}
