// A manifest of ours gives each stream and container one line. A run that is about few of many sessions
// parses only their lines, and writes the others back as they are.
import { groupBy } from '../base/collections.js';
import type { FormattedContainer } from './manifest.js';

/** Asked with a container's key and its line. */
export type IsNeeded = (key: string, entry: string) => boolean;

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const ENTRY = new RegExp(String.raw`^\{"id":(${STRING})(?:,"installation":(${STRING}))?`);
const ROW = new RegExp(String.raw`^\{"agent":"[^"]*","namespace":(${STRING})`);

/** `rest` is the manifest without the containers that are not needed. */
export function splitManifest(
  text: string,

  isNeeded: IsNeeded,
): { rest: string; others: Map<string, FormattedContainer> } {
  const others = new Map<string, FormattedContainer>();
  // Only the two lists begin a line with a brace.
  const rowsStart = text.indexOf('[\n{') + 2;
  const rowsEnd = text.indexOf('}\n]', rowsStart) + 1;
  const entriesStart = text.indexOf('[\n{', rowsEnd) + 2;
  const entriesEnd = text.lastIndexOf('}\n]') + 1;
  if (entriesStart < rowsStart || entriesEnd < entriesStart) return { rest: text, others };
  const [rows, entries] = [text.slice(rowsStart, rowsEnd), text.slice(entriesStart, entriesEnd)];
  const [head, middle, tail] = [text.slice(0, rowsStart), text.slice(rowsEnd, entriesStart), text.slice(entriesEnd)];
  const rowsOf = groupBy(rows.split(',\n'), (row) => ROW.exec(row)?.[1]);
  const needed = entries.split(',\n').filter((entry) => {
    const [, id = '""', installation] = ENTRY.exec(entry) ?? [];
    const key = installation === undefined ? (JSON.parse(id) as string) : `[${installation},${id}]`;
    const namespace = JSON.stringify(key);
    const sessions = rowsOf.get(namespace);
    if (!sessions || isNeeded(key, entry)) return true;
    others.set(key, { sessions, entry });
    rowsOf.delete(namespace);
    return false;
  });
  return { rest: [head, [...rowsOf.values()].flat().join(), middle, needed.join(), tail].join(''), others };
}
