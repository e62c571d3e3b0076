// A lost record is gone, but a stand-in marks its place, so that no total is taken for complete afterwards. A header and
// the beginning of a step are made anew, since the records after them lean on them.
import { LOST_RECORD } from '../../asr/model.js';
import { asNumber, asObject, asString } from '../../base/json.js';
import { isWhole, piecesOfFile, standIn, type Piece, type WholeRecord } from './whole-records.js';

/** What Kimi itself assumes of a journal that has no header. */
const ASSUMED_PROTOCOL = '1.4';
const LOOP_EVENT = 'context.append_loop_event';
const MOST_LOST = 2 ** 20;

/** The records of a journal as Kimi can read them. */
export function* mendedRecords(path: string): Generator<WholeRecord> {
  const pieces = (): Iterable<Piece> => withStepBeginnings(withHeader(piecesOfFile(path)));
  const lostAt = countLost(pieces());
  let place = 0;
  for (const piece of pieces()) {
    if (isWhole(piece)) yield piece;
    else for (let lost = lostAt[place++] ?? 0; lost > 0; lost--) yield standIn({ type: LOST_RECORD });
  }
}

/** The first engine refuses a journal without its header. */
function* withHeader(pieces: Iterable<Piece>): Generator<Piece> {
  let before: Piece[] | undefined = [];
  for (const piece of pieces) {
    if (!before) yield piece;
    else if (!isWhole(piece)) before.push(piece);
    else {
      if (piece.record.type === 'metadata') yield piece;
      else {
        const torn = Buffer.concat(before.map(({ bytes }) => bytes)).toString('latin1');
        const version = /"protocol_version":"(\d+\.\d+)"/.exec(torn)?.[1] ?? ASSUMED_PROTOCOL;
        yield standIn({ type: 'metadata', protocol_version: version, created_at: asNumber(piece.record.time) ?? 0 });
        yield* [...before, piece];
      }
      before = undefined;
    }
  }
}

/** Kimi drops or refuses the parts of a step that never began. Each part names its step in full. */
function* withStepBeginnings(pieces: Iterable<Piece>): Generator<Piece> {
  const begun = new Set<string | undefined>([undefined]);
  let hasLoss = false;
  for (const piece of pieces) {
    hasLoss ||= !isWhole(piece);
    const event = piece.record?.type === LOOP_EVENT ? asObject(piece.record.event) : undefined;
    const uuid = asString(event?.type === 'step.begin' ? event.uuid : event?.stepUuid);
    if (hasLoss && event?.type !== 'step.begin' && !begun.has(uuid)) {
      const beginning = { type: 'step.begin', uuid, turnId: event?.turnId, step: event?.step };
      yield standIn({ type: LOOP_EVENT, agentId: piece.record?.agentId, event: beginning, time: piece.record?.time });
    }
    begun.add(uuid);
    yield piece;
  }
}

/**
 * How many records to put back at each damaged place. An undo of Kimi 2.1 names the record to go back to by its
 * number, and also states its own. So it shows how many are missing before it, and needs just as many there.
 * Any other place gets one.
 */
function countLost(pieces: Iterable<Piece>): number[] {
  const lostAt: number[] = [];
  let [count, settled] = [0, 0];
  for (const piece of pieces) {
    if (!isWhole(piece)) {
      lostAt.push(1);
      continue;
    }
    count++;
    const nextLine = piece.record.type === 'agent.switched' ? asNumber(piece.record.legacyUndoLine) : undefined;
    if (nextLine === undefined) continue;
    let missing = Math.max(0, Math.min(nextLine - 1 - count, MOST_LOST));
    for (; settled < lostAt.length; settled++) {
      const lost = settled === lostAt.length - 1 ? missing : Math.min(missing, 1);
      lostAt[settled] = lost;
      missing -= lost;
      count += lost;
    }
  }
  return lostAt;
}
