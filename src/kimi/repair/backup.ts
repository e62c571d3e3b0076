// Puts back what Kimi's repair cut. The journal is then a beginning that both files share, and what came after the
// repair; the backup is that beginning, and what was cut.
import { sum } from '../../base/collections.js';
import { fileStartsWith, InputFile, sha256, type RawLine } from '../../base/input-file.js';
import { asNumber, asObject, asString, tryParse, type JsonObject } from '../../base/json.js';
import { entryAt } from '../../base/paths.js';
import { mendedRecords } from './stand-ins.js';
import { isWhole, piecesOfFile, recordsOfType, type WholeRecord } from './whole-records.js';

export interface Cut {
  /** The whole records that only the backup has. */
  count: number;
  /** The journal with those in their place. Absent if that place is not certain. */
  joined?: () => Iterable<Pick<WholeRecord, 'bytes'>>;
}

/** Kimi lifts calls out of these records as it migrates them, so they cannot join a journal that it has migrated. */
const FIRST_PROTOCOL = '1.0';

export function findCut(journal: string, backup: string): Cut | undefined {
  const current = (): Iterable<WholeRecord> => (entryAt(journal) ? mendedRecords(journal) : []);
  const { shared, migratedFrom } = compare(current(), backup);

  const onlyInBackup = new Set<string>();
  let count = 0;
  for (const each of after(shared, mendedRecords(backup))) {
    if (each.isStandIn) continue;
    onlyInBackup.add(digestOf(each));
    count++;
  }
  let hasGoneOn = false;
  for (const each of after(shared, current())) {
    hasGoneOn = true;
    // A fork gets a copy of its source's backup, and never had those records.
    if (!onlyInBackup.delete(digestOf(each)) && each.record.type === 'forked') return undefined;
  }
  if (onlyInBackup.size === 0) return undefined;

  const isCertain = !hasGoneOn || (shared >= soundRecords(backup) && migratedFrom !== FIRST_PROTOCOL);
  const joined: Cut['joined'] = () => (hasGoneOn ? join(current(), shared, backup) : mendedRecords(backup));
  return { count, joined: isCertain ? joined : undefined };
}

/** Whether the journal begins with what our repair makes of a damaged backup, which readers would take for a cut. */
export function isPutBack(journal: string, backup: string): boolean {
  using file = new InputFile(backup);
  if (!entryAt(journal) || fileStartsWith(journal, file.extent(file.committedSize()))) return false;
  return compare(mendedRecords(journal), backup).shared === sum(mendedRecords(backup), () => 1);
}

/** Kimi's repair writes each record anew, which can change its spacing. */
const digestOf = ({ record }: WholeRecord): string => sha256(JSON.stringify(record));

function* after(count: number, records: Iterable<WholeRecord>): Generator<WholeRecord> {
  for (const record of records) if (count-- <= 0) yield record;
}

/** How many records come before the first damage: those that Kimi's repair keeps. Without damage, more than a header. */
function soundRecords(path: string): number {
  let count = 0;
  for (const piece of piecesOfFile(path)) {
    if (!isWhole(piece)) return count;
    count++;
  }
  return 2;
}

/** Kimi migrates an older journal as it repairs it, and a record is then known only by its type and time. */
function compare(journal: Iterable<WholeRecord>, backup: string): { shared: number; migratedFrom?: string } {
  const others = mendedRecords(backup);
  let migratedFrom: string | undefined;
  let shared = 0;
  for (const one of journal) {
    const other = others.next().value as WholeRecord | undefined;
    if (!other || one.record.type !== other.record.type) break;
    if (one.record.type === 'metadata') {
      if (one.record.protocol_version !== other.record.protocol_version)
        migratedFrom ??= asString(other.record.protocol_version);
    } else if (migratedFrom ? one.record.time !== other.record.time : digestOf(one) !== digestOf(other)) break;
    shared++;
  }
  others.return(undefined);
  return { shared, migratedFrom };
}

function* join(journal: Iterable<WholeRecord>, shared: number, backup: string): Generator<Pick<WholeRecord, 'bytes'>> {
  let [number, records, undos] = [0, 0, 0];
  for (const { bytes, record } of journal) {
    if (number++ === shared)
      for (const cut of after(shared, mendedRecords(backup))) {
        records++;
        if (isUndo(cut.record)) undos++;
        yield cut;
      }
    const moved = records > 0 && isUndo(record) ? shifted(record, shared, records, undos) : undefined;
    yield { bytes: moved ? Buffer.from(JSON.stringify(moved)) : bytes };
  }
}

const UNDO = 'agent.switched';
const isUndo = (record: JsonObject): boolean => record.type === UNDO;

/**
 * The later part of a split journal was written by a Kimi that never saw the records which the first part has got
 * since the move. An undo states its own number, and so shows how many those are.
 */
export function* withUndosShifted(later: Iterable<RawLine>, first: InputFile): Generator<RawLine> {
  const areUndos = Array.from(first.lines(), (line) => recordsOfType(UNDO, line).length > 0);
  let number = areUndos.length;
  for (const line of later) {
    number++;
    const [undo] = asObject(tryParse(line.bytes.toString())) ? recordsOfType(UNDO, line) : [];
    const unseen = number + 1 - (asNumber(undo?.legacyUndoLine) ?? Infinity);
    if (!undo || unseen <= 0 || unseen > areUndos.length) yield line;
    else {
      const moved = shifted(undo, areUndos.length - unseen, unseen, areUndos.slice(-unseen).filter(Boolean).length);
      yield { ...line, bytes: Buffer.from(JSON.stringify(moved)) };
    }
  }
}

/** An undo names records by number and branches by count (`main`, `b1`, `b2`), so both move with what came back. */
function shifted(undo: JsonObject, shared: number, records: number, undos: number): JsonObject {
  const branch = (name: unknown): string => {
    const count = Number(/^b(\d+)$/.exec(asString(name) ?? '')?.[1] ?? 0) + undos;
    return count === 0 ? 'main' : `b${count}`;
  };
  const base = asObject(undo.base);
  const [line = 0, nextLine] = [asNumber(base?.line), asNumber(undo.legacyUndoLine)];
  return {
    ...undo,
    branch: branch(undo.branch),
    base: line >= shared ? { ...base, branch: branch(base?.branch), line: line + records } : base,
    legacyUndoLine: nextLine === undefined ? undefined : nextLine + records,
  };
}
