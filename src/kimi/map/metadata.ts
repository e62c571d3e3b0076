import { asName } from '../../base/json.js';
import { toMillis, toTimestamp } from '../../base/time.js';
import type { Handler } from './state.js';

const [MAJOR, MINOR] = [1, 5];

function isNewer(version: unknown): boolean {
  if (typeof version !== 'string' && typeof version !== 'number') return false;
  const [major = 0, minor = 0] = String(version).split('.').map(Number);
  return major > MAJOR || (major === MAJOR && minor > MINOR);
}

export const metadata: Handler = (record, slot, lane) => {
  const { header } = lane;
  if (header && record.resumed !== true) {
    header.startedAt ??= toTimestamp(toMillis(record.created_at));
    header.agent.version ??= asName(record.app_version);
  }
  const warn = (message: string): void => {
    lane.problems.push({ code: 'newer-protocol', line: slot.line, message });
  };
  const { min_protocol_version: demanded, protocol_version: written } = record;
  if (isNewer(demanded)) {
    const version = (demanded as string | number).toString().slice(0, 20);
    lane.isTooNew = true;
    lane.losses.add('usage');
    lane.steps.close();
    slot.notes.event = { kind: 'newer-protocol', version };
    warn(
      `demands protocol ${version}, newer than ${MAJOR}.${MINOR}; its lines are kept as vendor records only. Update kimi-asr`,
    );
  } else if (demanded === undefined && isNewer(written)) {
    warn(`was written in a protocol newer than ${MAJOR}.${MINOR}; known records are mapped and the others kept`);
  }
};
