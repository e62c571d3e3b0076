// ASR 0.1 streams of a made-up agent, written from the specification.
import { join } from 'node:path';
import { scratch, write } from './files.js';
import { journal } from './journal.js';

export const AGENT = 'org.example.wren';
export const ref = (sessionId) => `${AGENT}:${sessionId}`;

export const header = (sessionId, fields) => ({
  type: 'session',
  id: 'h',
  formatVersion: '0.1',
  agent: { name: AGENT },
  sessionId,
  producer: { name: 'wren', version: '3', method: 'native' },
  ...fields,
});

const content = (text) => [{ type: 'text', text }];
export const asked = (id, text, fields) => ({
  type: 'message',
  id,
  role: 'user',
  author: 'human',
  content: content(text),
  ...fields,
});
export const said = (id, text, fields) => ({
  type: 'message',
  id,
  role: 'assistant',
  content: content(text),
  ...fields,
});
export const inference = (id, inputTokens, outputTokens, fields) => ({
  type: 'inference',
  id,
  model: { id: 'wren-1' },
  usage: { inputTokens, outputTokens },
  ...fields,
});
export const toolCall = (callId, fields) => ({
  type: 'tool_call',
  id: `call-${callId}`,
  callId,
  name: 'run',
  ...fields,
});
export const toolResult = (callId, fields) => ({
  type: 'tool_result',
  id: `result-${callId}`,
  callId,
  status: 'completed',
  ...fields,
});
export const info = (id, fields) => ({ type: 'session_info', id, ...fields });

/** A folder with a file for each list of records. */
export function folderOf(streams, dir = scratch('streams')) {
  for (const [name, records] of Object.entries(streams)) write(join(dir, `${name}.jsonl`), journal(records));
  return dir;
}
