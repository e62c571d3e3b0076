// What `opencode export` writes and `opencode import` takes: a session, and its messages with their parts.
import { join } from 'node:path';
import { VERSION } from '../base/version.js';
import { textPart, type Part } from '../session/dialogue.js';
import { ANY_PROVIDER } from './image-limits.js';
import {
  agentFolder,
  dataUrlOf,
  imagesIn,
  textIn,
  type HandOff,
  type TimedMessage,
  type FileWriter,
} from './writer.js';

/** opencode demands one. Its screen then goes on with the person's own, while `opencode run` needs `--model`. */
const MODEL = { providerID: 'imported', modelID: 'imported' };
const NO_TOKENS = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };

/** opencode sorts by ID: 48 bits of the time and a counter, then 14 random characters. */
function idOf(prefix: string, { now, uuid }: HandOff, count: number): string {
  const order = BigInt.asUintN(48, BigInt(now - 1000) * 0x1000n + BigInt(count));
  return `${prefix}_${order.toString(16).padStart(12, '0')}${uuid.replaceAll('-', '').slice(-14)}`;
}

const partOf = (part: Part): object =>
  part.type === 'text' ? part : { type: 'file', mime: part.mimeType, url: dataUrlOf(part) };

function toolPart(
  { id, name, input, result, isError }: TimedMessage['calls'][number],
  at: number,
  own: (part: object) => object,
): object {
  const time = { start: at, end: at };
  const attachments = imagesIn(result).map(partOf).map(own);
  const state = isError
    ? { status: 'error', input, error: textIn(result), time }
    : { status: 'completed', input, output: textIn(result), title: name, metadata: {}, time, attachments };
  return { type: 'tool', callID: id, tool: name, state };
}

export const writer: FileWriter = {
  images: ANY_PROVIDER,
  placeOf: (handOff) =>
    join(agentFolder('XDG_DATA_HOME', '.local/share'), 'opencode', 'imports', `${idOf('ses', handOff, 0)}.json`),
  *write(handOff) {
    const { title, cwd, now, uuid, dialogue } = handOff;
    const sessionID = idOf('ses', handOff, 0);
    let [count, parentID] = [0, ''];
    const messages = dialogue.map(({ role, parts, calls, at }) => {
      const id = idOf('msg', handOff, ++count);
      const own = (part: object): object => ({ id: idOf('prt', handOff, ++count), sessionID, messageID: id, ...part });
      if (role === 'user') parentID = id;
      const fields =
        role === 'user'
          ? { time: { created: at }, model: MODEL }
          : {
              time: { created: at, completed: at },
              parentID,
              ...MODEL,
              mode: 'build',
              path: { cwd, root: cwd },
              cost: 0,
              tokens: NO_TOKENS,
              finish: calls.length > 0 ? 'tool-calls' : 'stop',
            };
      // It would run the texts of a reply together.
      const joined = role === 'assistant' && parts.length > 1 ? [textPart(textIn(parts))] : parts;
      const all = [...joined.map(partOf), ...calls.map((call) => toolPart(call, at, own))];
      return { info: { id, sessionID, role, agent: 'build', ...fields }, parts: all.map(own) };
    });
    const time = { created: dialogue[0]?.at ?? now, updated: now };
    yield {
      info: { id: sessionID, slug: uuid, projectID: 'global', directory: cwd, title, version: VERSION, time },
      messages,
    };
  },
  commandsFor: (file, handOff) => ({
    command: ['opencode', 'import', file],
    next: ['opencode', '--session', idOf('ses', handOff, 0)],
  }),
};
