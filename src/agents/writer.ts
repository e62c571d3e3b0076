// What the writer for an agent is given, and gives.
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { asName, type Json } from '../base/json.js';
import type { Invocation } from '../base/shell-words.js';
import type { Call, Part, DialogueMessage } from '../session/dialogue.js';
import type { ImageLimit } from '../session/fit-images.js';

export interface TimedMessage extends DialogueMessage {
  /** Each message has a later time than the one before it. */
  at: number;
  calls: (Call & { id: string })[];
}

export interface HandOff {
  /** The new session gets this ID. */
  uuid: string;
  title: string;
  cwd: string;
  /** The session that it is made from, and its agent as ASR names it. */
  source: { agentName: string; id: string };
  /** Something of that session is known to be missing. */
  isPartial: boolean;
  now: number;
  /** It opens with our note. */
  dialogue: TimedMessage[];
}

export interface Writer {
  images: ImageLimit;
  /** The conversation's JSON values, one for each line of its file. */
  write(handOff: HandOff): Iterable<unknown>;
}

/** A session of such an agent is one file. */
export interface FileWriter extends Writer {
  /** The ending without which the agent does not take the file. */
  ending?: string;
  /** Where the file goes unless the person names a place. */
  placeOf(handOff: HandOff): string;
  /** `caveat` says why the commands will not work as things are. */
  commandsFor(file: string, handOff: HandOff): Omit<Invocation, 'cwd'> & { caveat?: string };
}

/** The folder that an environment variable names, else its default in the home folder. */
export const agentFolder = (variable: string, fallback: string): string =>
  resolve(asName(process.env[variable]) ?? join(homedir(), fallback));

/** The command changes the folder first, after which a variable with a relative path would name another place. */
export function absoluteVariable(name: string): Invocation['env'] {
  const path = asName(process.env[name]);
  return path === undefined || isAbsolute(path) ? undefined : { [name]: resolve(path) };
}

export const textIn = (parts: readonly Part[]): string =>
  parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');

export const imagesIn = (parts: readonly Part[]): Extract<Part, { type: 'image' }>[] =>
  parts.filter((part) => part.type === 'image');

export const dataUrlOf = ({ mimeType, data }: { mimeType: string; data: string }): string =>
  `data:${mimeType};base64,${data}`;

/** An API refuses half of a surrogate pair, which cut output can end in. */
const wellFormed = (_key: string, value: Json): Json =>
  typeof value === 'string' ? value.replace(/\p{Cs}/gu, '\uFFFD') : value;

export function* linesOf(writer: Writer, handOff: HandOff): Generator<string> {
  for (const value of writer.write(handOff)) yield `${JSON.stringify(value, wellFormed)}\n`;
}
