import { isAbsolute, relative } from 'node:path';
import { printable } from '../../base/printable.js';
import type { Paint } from '../../base/style.js';

/** Describes the terminal or pipe to which text goes. */
export interface Screen {
  /** `paint` colours data, and `paintMessage` colours messages. */
  paint: Paint;
  paintMessage: Paint;
  /** The width that tables must fit. */
  columns?: number;
  timezone?: string;
}

/** What a command says, as lines without their ends. */
export interface Printout {
  data?: Iterable<string>;
  /** These are for the person, not for a pipe. They follow the data. */
  messages?: string[];
}

export const oneLine = (text: string): string => printable(text).replace(/[\n\t]/g, ' ');

/** Makes a path relative where it is below the working directory. */
export function shortPath(path: string): string {
  const short = isAbsolute(path) ? relative('.', path) : path;
  return oneLine(short === '' || short.startsWith('..') ? path : short);
}

export const placeOf = (file: string, line: number | null): string =>
  `${shortPath(file)}${line === null ? '' : `:${line}`}`;
