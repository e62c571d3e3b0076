// The whole records of a damaged journal. A line is sound here if Kimi can parse it, which asks less than export does.
import { FileError } from '../../base/diagnostics.js';
import { InputFile, type RawLine } from '../../base/input-file.js';
import { asObject, tryParse, type JsonObject } from '../../base/json.js';
import { objectEnd, valueOf } from '../../base/json-scan.js';
import { LIMITS, MiB } from '../../base/limits.js';
import { salvage } from '../lines/journal.js';
import { isKnownType } from '../map/handlers.js';

export interface WholeRecord {
  bytes: Buffer;
  record: JsonObject;
  /** We made it, to stand for one that was lost. */
  isStandIn?: boolean;
}

/** Bytes that are no record, where one or more may have been. */
export interface TornBytes {
  bytes: Buffer;
  record?: undefined;
}

export type Piece = WholeRecord | TornBytes;

export const isWhole = (piece: Piece): piece is WholeRecord => piece.record !== undefined;

export const standIn = (record: JsonObject): WholeRecord => ({
  bytes: Buffer.from(JSON.stringify(record)),
  record,
  isStandIn: true,
});

const recordIn = (bytes: Buffer): JsonObject | undefined => asObject(tryParse(bytes.toString()));

/** Includes the bytes after the last LF, which Kimi reads as a line. */
export function* allLines(file: InputFile): Generator<RawLine & { isOpen?: boolean }> {
  const tooLong = (number: number): FileError =>
    new FileError(file.path, `has a line longer than the limit of ${LIMITS.lineBytes / MiB} MiB`, number);
  let number = 1;
  for (const line of file.lines()) {
    if (line.overflow) throw tooLong(number);
    yield line;
    number++;
  }
  const start = file.committedSize();
  if (file.size - start > LIMITS.lineBytes) throw tooLong(number);
  if (start < file.size) yield { number, bytes: file.read(start, file.size), isOpen: true };
}

export function* piecesOfFile(path: string): Generator<Piece> {
  using file = new InputFile(path);
  for (const line of allLines(file)) yield* piecesOf(line);
}

/** What a line holds, in order. */
export function piecesOf(line: RawLine): Piece[] {
  const bytes = valueOf(line);
  if (!bytes) return [];
  const record = recordIn(bytes);
  if (record) return [{ bytes, record }];

  const atEnd = salvage(bytes);
  const pieces: Piece[] = [];
  let from = 0;
  const addTorn = (end: number): void => {
    const rest = bytes.subarray(from, end);
    if (valueOf({ ...line, bytes: rest })) pieces.push({ bytes: rest });
  };
  for (const { start, end, record } of [...recordsWithin(bytes.subarray(0, atEnd[0]?.start)), ...atEnd]) {
    addTorn(start);
    pieces.push({ bytes: bytes.subarray(start, end), record });
    from = end;
  }
  addTorn(bytes.length);
  return pieces;
}

/** Records that a torn one follows. Inside a torn one, an object is a record only if it has a known type and a time. */
function* recordsWithin(bytes: Buffer): Generator<{ start: number; end: number; record: JsonObject }> {
  let from = 0;
  for (const { index: start, groups } of bytes.toString('latin1').matchAll(/\{"(?:type":"(?<type>[\w.]+)")?/g)) {
    const followsWhole = start === from;
    if (start < from || !(followsWhole || isKnownType(groups?.type ?? ''))) continue;
    const end = objectEnd(bytes, start);
    const record = end < 0 ? undefined : recordIn(bytes.subarray(start, end));
    if (typeof record?.type !== 'string' || !(followsWhole || typeof record.time === 'number')) continue;
    yield { start, end, record };
    from = end;
  }
}

/** Finds a line's whole records of one type. Most lines need no parsing for that. */
export const recordsOfType = (type: string, line: RawLine): JsonObject[] =>
  line.bytes.includes(type) ? piecesOf(line).flatMap(({ record }) => (record?.type === type ? [record] : [])) : [];
