// Codex's rollout: `response_item` lines are what its model gets, and `event_msg` lines what its screen shows.
import { basename, join } from 'node:path';
import { contains } from '../base/paths.js';
import { toTimestamp } from '../base/time.js';
import { PRODUCER, VERSION } from '../base/version.js';
import type { Part } from '../session/dialogue.js';
import { OPENAI } from './image-limits.js';
import {
  absoluteVariable,
  agentFolder,
  dataUrlOf,
  imagesIn,
  textIn,
  type HandOff,
  type TimedMessage,
  type FileWriter,
} from './writer.js';

const sessionsFolder = (): string => join(agentFolder('CODEX_HOME', '.codex'), 'sessions');

function placeOf({ now, uuid }: HandOff): string {
  const time = (toTimestamp(now) as string).slice(0, 19).replaceAll(':', '-');
  return join(sessionsFolder(), ...time.slice(0, 10).split('-'), `rollout-${time}-${uuid}.jsonl`);
}

const inputOf = (part: Part): object =>
  part.type === 'text' ? { type: 'input_text', text: part.text } : { type: 'input_image', image_url: dataUrlOf(part) };

function* linesOf({ role, parts, calls, kind }: TimedMessage): Generator<[type: string, payload: object]> {
  const text = textIn(parts);
  if (role === 'user') {
    yield ['response_item', { type: 'message', role, content: parts.map(inputOf) }];
    // Codex names a session by the first of these.
    if (kind !== 'note')
      yield ['event_msg', { type: 'user_message', message: text, images: imagesIn(parts).map(dataUrlOf) }];
  } else if (text !== '') {
    yield ['response_item', { type: 'message', role, content: [{ type: 'output_text', text }] }];
    yield ['event_msg', { type: 'agent_message', message: text }];
  }
  for (const { id, name, input } of calls)
    yield ['response_item', { type: 'function_call', call_id: id, name, arguments: JSON.stringify(input) }];
  for (const { id, result, isError } of calls) {
    // This API has no flag for an error.
    const all: Part[] = isError ? [{ type: 'text', text: '[The call failed.]' }, ...result] : result;
    const output = imagesIn(all).length > 0 ? all.map(inputOf) : textIn(all);
    yield ['response_item', { type: 'function_call_output', call_id: id, output }];
  }
}

export const writer: FileWriter = {
  images: OPENAI,
  placeOf,
  *write({ uuid: id, cwd, now, dialogue }) {
    const timestamp = toTimestamp(now);
    const payload = { id, timestamp, cwd, originator: PRODUCER, cli_version: VERSION, source: 'cli' };
    yield { timestamp, type: 'session_meta', payload };
    for (const message of dialogue)
      for (const [type, payload] of linesOf(message)) yield { timestamp: toTimestamp(message.at), type, payload };
  },
  commandsFor(file, handOff) {
    const place = placeOf(handOff);
    const isFound = contains(sessionsFolder(), file) && basename(file) === basename(place);
    return {
      command: ['codex', 'resume', handOff.uuid],
      env: absoluteVariable('CODEX_HOME'),
      caveat: isFound ? undefined : `is not where Codex looks; before you run the command, copy it to ${place}`,
    };
  },
};
