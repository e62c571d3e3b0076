// A quicker reading for views that only count. Most of a journal is text that they do not need, so a line that
// the scanner proves to be such text, and sound JSON, is not parsed. Any other line is, and damage is still found.
import type { LineOptions } from '../../base/input-file.js';
import { asObject, asString, type JsonObject } from '../../base/json.js';
import { valueOf } from '../../base/json-scan.js';
import type { JournalLine } from '../map/context.js';
import { isOnlyKept } from '../map/handlers.js';
import { glanceAt, type Glance } from './glance.js';
import { plainLine, readLine, type SourceLine } from './journal.js';

const LOOP_EVENT = 'context.append_loop_event';

/** These are mapped, but to nothing that is counted. */
const UNCOUNTED = new Set<unknown>([
  'llm.tools_snapshot',
  'task.terminated',
  'plan.revision',
  'file_history.tracked',
  'file_history.checkpoint',
]);

const isUncounted = (type: unknown): boolean => isOnlyKept(type) || UNCOUNTED.has(type);

/** How an output begins that names a subagent, which tells which turn to charge that agent's tokens to. */
const MAY_NAME_AGENT = /^(?:<|agent_id|task_id|[a-z_]*\\u)/;

function isUnneeded({ scanner, type, eventType, stepUuid, output }: Glance, openStep: string | undefined): boolean {
  if (!scanner.is(type, LOOP_EVENT)) return isUncounted(scanner.spelling(type));
  // A part or call of any other step would open that step.
  if (scanner.is(eventType, 'content.part') || scanner.is(eventType, 'tool.call'))
    return openStep !== undefined && scanner.is(stepUuid, openStep);
  const opening = scanner.is(eventType, 'tool.result') ? scanner.spelling(output, 12) : undefined;
  return opening !== undefined && !MAY_NAME_AGENT.test(opening);
}

export function* skimLines(lines: (options: LineOptions) => Iterable<SourceLine>): Generator<JournalLine> {
  let openStep: string | undefined;
  for (const raw of lines({ transient: true })) {
    const bytes = valueOf(raw);
    const glance = bytes && glanceAt(bytes);
    if (glance && isUnneeded(glance, openStep)) continue;
    const line = glance
      ? plainLine(raw, bytes, JSON.parse(bytes.toString(glance.scanner.encoding)) as JsonObject)
      : readLine(raw);
    if (!line) continue;
    const record = line.problem === undefined ? line.records[0] : undefined;
    const type = record?.type;
    if (!glance && isUncounted(type)) continue;
    const event = type === LOOP_EVENT ? asObject(record?.event) : undefined;
    if (type !== 'llm.request' && type !== 'usage.record')
      openStep = event?.type === 'step.begin' ? asString(event.uuid) : undefined;
    yield line;
  }
}
