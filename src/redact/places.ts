// What each string of a JSON text is: the format's own structure, or text from people, models and tools.
import type { Json } from '../base/json.js';
import type { Grammar, Place, Zone } from './grammar.js';

interface Frame {
  zone: Zone;
  isList: boolean;
  /** Of the member that is being read. A list's items go by the key of the list. */
  key: string;
  /** The parsed object or list, by which a record is told from other data. */
  value: Json | undefined;
}

/** For the pieces of sound JSON, split at its quotes. `outer` is the zone of the whole, unless that is a document. */
export function placesOf(
  grammar: Grammar,
  pieces: readonly string[],
  decode: (piece: string) => string,
  value: Json,
  outer?: Zone,
): Place[] {
  const places: Place[] = [];
  const stack: Frame[] = [];
  const open = (isList: boolean): void => {
    const parent = stack.at(-1);
    if (!parent) {
      stack.push({ zone: outer ?? grammar.rootZone(value), isList, key: '', value });
      return;
    }
    const member = parent.isList ? undefined : (parent.value as Record<string, Json> | undefined)?.[parent.key];
    const zone = isList ? parent.zone : grammar.memberZone(parent.zone, parent.key, member);
    stack.push({ zone, isList, key: isList ? parent.key : '', value: member ?? undefined });
  };
  for (const [at, piece] of pieces.entries()) {
    const frame = stack.at(-1);
    if (at % 2 === 0) {
      for (const sign of piece) {
        if (sign === '{' || sign === '[') open(sign === '[');
        else if (sign === '}' || sign === ']') stack.pop();
      }
    } else if (frame && /^\s*:/.test(pieces[at + 1] ?? '')) {
      frame.key = decode(piece);
      places[at] = grammar.keyPlace(frame.zone, frame.key);
    } else
      places[at] = grammar.valuePlace(frame?.zone ?? grammar.rootZone(value), frame?.key ?? '', () => decode(piece));
  }
  return places;
}
