// Claude Code's transcript: messages of Anthropic's API, each in a record that names the one before.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { CARRIED_OVER } from '../asr/model.js';
import { toTimestamp } from '../base/time.js';
import { isUnknown, type Part } from '../session/dialogue.js';
import { ANTHROPIC } from './image-limits.js';
import { absoluteVariable, agentFolder, textIn, type TimedMessage, type FileWriter } from './writer.js';

const blockOf = (part: Part): object =>
  part.type === 'text'
    ? part
    : { type: 'image', source: { type: 'base64', media_type: part.mimeType, data: part.data } };

function messagesOf({ role, parts, calls }: TimedMessage): { role: string; content: unknown }[] {
  if (role === 'user')
    return [{ role, content: parts.length === 1 && parts[0]?.type === 'text' ? textIn(parts) : parts.map(blockOf) }];
  const reply = {
    id: `msg_${randomUUID().replaceAll('-', '')}`,
    type: 'message',
    role,
    content: [...parts.map(blockOf), ...calls.map(({ id, name, input }) => ({ type: 'tool_use', id, name, input }))],
    stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    // Nothing was spent in this agent.
    usage: { input_tokens: 0, output_tokens: 0 },
  };
  const results = calls.map(({ id, result, isError }) => ({
    type: 'tool_result',
    tool_use_id: id,
    content: result.map(blockOf),
    is_error: isError === true,
  }));
  return results.length > 0 ? [reply, { role: 'user', content: results }] : [reply];
}

/** The way back needs what the API's messages cannot say. Claude Code acts on its own flags, and ignores this field. */
const marksOf = ({ role, kind, added, calls }: TimedMessage): object =>
  role === 'user' ? { kind: kind ?? 'context', added } : { unknown: calls.filter(isUnknown).map(({ id }) => id) };

const LONGEST_NAME = 200;

/** Claude Code lists a project's sessions from this folder. It ends a name that it has to cut with a hash of the path. */
function projectFolder(cwd: string): string {
  const name = cwd.replace(/[^a-zA-Z0-9]/g, '-');
  if (name.length <= LONGEST_NAME) return name;
  const hash = cwd.split('').reduce((sum, unit) => (Math.imul(sum, 31) + unit.charCodeAt(0)) | 0, 0);
  return `${name.slice(0, LONGEST_NAME)}-${Math.abs(hash).toString(36)}`;
}

export const writer: FileWriter = {
  images: ANTHROPIC,
  ending: '.jsonl',
  placeOf: ({ cwd, uuid }) =>
    join(agentFolder('CLAUDE_CONFIG_DIR', '.claude'), 'projects', projectFolder(cwd), `${uuid}.jsonl`),
  *write({ uuid: sessionId, title, cwd, dialogue }) {
    let parentUuid: string | null = null;
    for (const source of dialogue) {
      for (const message of messagesOf(source)) {
        const [uuid, timestamp] = [randomUUID(), toTimestamp(source.at)];
        yield {
          parentUuid,
          isSidechain: false,
          userType: 'external',
          cwd,
          sessionId,
          type: message.role,
          message,
          uuid,
          timestamp,
          [CARRIED_OVER]: message.role === 'user' ? marksOf(source) : undefined,
        };
        parentUuid = uuid;
      }
    }
    yield { type: 'custom-title', customTitle: title, sessionId };
  },
  commandsFor: (file) => ({ command: ['claude', '--resume', file], env: absoluteVariable('CLAUDE_CONFIG_DIR') }),
};
