// Kimi's journal and state for a new session, and the command with which Kimi goes on with a session of its home.
import { CARRIED_OVER, LOST_RECORD } from '../asr/model.js';
import { isKimi, MAIN } from '../asr/reference.js';
import type { JsonObject } from '../base/json.js';
import { shellLine, type Invocation } from '../base/shell-words.js';
import { PRODUCER } from '../base/version.js';
import { isUnknown, type Part } from '../session/dialogue.js';
import { ANY_PROVIDER } from './image-limits.js';
import { absoluteVariable, dataUrlOf, type HandOff, type TimedMessage, type Writer } from './writer.js';

const contentOf = (parts: readonly Part[]): object[] =>
  parts.map((part) => (part.type === 'text' ? part : { type: 'image_url', imageUrl: { url: dataUrlOf(part) } }));

/** Kimi keeps the person's inputs at a compaction and counts them in an undo, so nothing else may pass for one. */
function originOf(kind: TimedMessage['kind']): object {
  if (kind === 'prompt') return { kind: 'user' };
  if (kind === 'steer') return { kind: 'user', inTurn: true };
  return kind === 'summary' ? { kind: 'compaction_summary' } : { kind: 'injection', variant: CARRIED_OVER };
}

function* inputRecords(parts: readonly Part[], kind?: TimedMessage['kind']): Generator<[type: string, fields: object]> {
  if (parts.length === 0) return;
  const [content, origin] = [contentOf(parts), originOf(kind)];
  if (kind === 'prompt') yield ['turn.prompt', { input: content, origin }];
  yield ['context.append_message', { message: { role: 'user', content, toolCalls: [], origin } }];
}

/** They are whole messages, as Kimi's own importer writes them. A step would claim a request that Kimi never made. */
function* recordsOf(message: TimedMessage): Generator<[type: string, fields: object]> {
  const { role, parts, calls, kind, added = [] } = message;
  if (role === 'user') {
    // A message of Kimi's has one origin, so what others added goes before and after the person's own parts.
    const first = parts.findIndex((_, index) => !added.includes(index));
    const own = parts.filter((_, index) => !added.includes(index));
    yield* inputRecords(parts.slice(0, first));
    yield* inputRecords(own, kind);
    yield* inputRecords(parts.filter((_, index) => index > first && added.includes(index)));
    return;
  }
  const toolCalls = calls.map(({ id, name, input }) => ({
    type: 'function',
    id,
    name,
    arguments: JSON.stringify(input),
  }));
  const results = calls.map((call) => {
    const isError = isUnknown(call) ? undefined : call.isError;
    return { role: 'tool', content: contentOf(call.result), toolCalls: [], toolCallId: call.id, isError };
  });
  for (const each of [{ role, content: contentOf(parts), toolCalls }, ...results])
    yield ['context.append_message', { message: each, [CARRIED_OVER]: true }];
}

export const writer: Writer = {
  images: ANY_PROVIDER,
  *write({ now: time, dialogue, isPartial }) {
    yield { type: 'metadata', protocol_version: '1.5', created_at: time };
    if (isPartial) yield { type: LOST_RECORD, [CARRIED_OVER]: true, time };
    let turnId = -1;
    for (const [index, message] of dialogue.entries()) {
      if (message.kind === 'prompt') turnId++;
      for (const [type, fields] of recordsOf(message)) yield { type, agentId: MAIN, ...fields, time };
      // Only a turn that ends in a reply is known to have completed.
      const next = dialogue[index + 1];
      const isLast = next === undefined || next.kind === 'prompt';
      if (turnId >= 0 && isLast && message.role === 'assistant' && message.calls.length === 0)
        yield { type: 'turn.ended', agentId: MAIN, turnId, reason: 'completed', time };
    }
  },
};

export const newSessionId = ({ uuid }: HandOff): string => `session_${uuid}`;

/** `homedir` is the folder of the journal. */
export const stateOf = (handOff: HandOff, homedir: string): JsonObject => ({
  id: newSessionId(handOff),
  version: 2,
  cwd: handOff.cwd,
  createdAt: handOff.now,
  updatedAt: handOff.now,
  archived: false,
  title: handOff.title,
  // Kimi would replace a title of another kind, and this one says where the session came from.
  titleKind: 'custom',
  isCustomTitle: true,
  agents: { [MAIN]: { homedir, type: 'main' } },
  custom: { [CARRIED_OVER]: { by: PRODUCER, agent: handOff.source.agentName, sessionId: handOff.source.id } },
});

/** Kimi looks only in the current folder's project. Give `home` where it is not the one that Kimi would use. */
export const kimiCommand = (id: string, cwd: string | null, home?: string): Invocation => ({
  command: ['kimi', ...(id.startsWith('-') ? [`--session=${id}`] : ['--session', id])],
  cwd,
  env: home === undefined ? absoluteVariable('KIMI_CODE_HOME') : { KIMI_CODE_HOME: home },
});

/** Gives that command as a line for a shell, if the session is one of Kimi's. */
export const resumeCommand = (session: {
  nativeId: string;
  agentName: string;
  project: string | null;
}): string | undefined =>
  isKimi(session.agentName) ? shellLine(kimiCommand(session.nativeId, session.project)) : undefined;
