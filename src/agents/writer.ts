// What the writer for one other agent is given, and gives.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { asName } from '../base/json.js';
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
  now: number;
  /** It opens with our note. */
  dialogue: TimedMessage[];
}

export interface Writer {
  images: ImageLimit;
  /** The ending without which the agent does not take the file. */
  ending?: string;
  /** Where the file goes unless the person names a place. */
  placeOf(handOff: HandOff): string;
  /** The file's JSON values, one for each line. */
  write(handOff: HandOff): Iterable<unknown>;
  /** `next` follows `command` where it takes two. `caveat` says why they will not work as things are. */
  commandsFor(file: string, handOff: HandOff): { command: string[]; next?: string[]; caveat?: string };
}

/** The folder that an environment variable names, else its default in the home folder. */
export const agentFolder = (variable: string, fallback: string): string =>
  resolve(asName(process.env[variable]) ?? join(homedir(), fallback));

export const textIn = (parts: readonly Part[]): string =>
  parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');

export const imagesIn = (parts: readonly Part[]): Extract<Part, { type: 'image' }>[] =>
  parts.filter((part) => part.type === 'image');

export const dataUrlOf = ({ mimeType, data }: { mimeType: string; data: string }): string =>
  `data:${mimeType};base64,${data}`;
