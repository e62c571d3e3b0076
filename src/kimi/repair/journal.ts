// What keeps Kimi from reading a journal to its end.
import { join } from 'node:path';
import { MAIN } from '../../asr/reference.js';
import { plural } from '../../base/diagnostics.js';
import { InputFile, withoutBom, type RawLine } from '../../base/input-file.js';
import { isObject, tryParse, type JsonObject } from '../../base/json.js';
import { entryAt } from '../../base/paths.js';
import { backupPath, journalPath, type Container } from '../home/container.js';
import { stateTitle } from '../state.js';
import { findCut, isPutBack } from './backup.js';
import { causeOfEdit, leftAlone } from './edited.js';
import { problem, unfixable, type Problem, type Repair } from './problem.js';
import { mendedRecords } from './stand-ins.js';
import { allLines, isWhole, piecesOf } from './whole-records.js';

const STOPS_HERE = 'Kimi drops all that follows it, and before 0.33 refuses the session';
const GLUES_ON = 'Kimi may add its next record to this line, and then cannot read past it';

export function examineJournal(dir: string, agentId: string, isFirstEngine: boolean): Repair {
  const path = journalPath(agentId);
  const [journal, backup] = [join(dir, path), join(dir, backupPath(agentId))];
  const problems = entryAt(journal) ? lineProblems(journal, isFirstEngine) : [];
  const edits = [...(problems.length > 0 ? findEdit(journal) : []), ...(entryAt(backup) ? findEdit(backup) : [])];
  if (edits.length > 0) return { problems: edits };
  const cut = entryAt(backup) && findCut(journal, backup);
  if (!cut && problems.length === 0 && entryAt(backup) && isPutBack(journal, backup)) {
    const message = 'is left over from a repair that was cut short; the journal has all of its records again';
    return { problems: [problem('backup-left', backup, message)], takeOut: backupPath(agentId) };
  }
  if (cut) {
    const found = `has ${plural(cut.count, 'record')} that Kimi's repair cut from the journal, so the model no longer sees them`;
    const unsure = `${found}; the journal was rewritten since, and their place in it is not certain`;
    problems.push(
      cut.joined ? problem('journal-cut', backup, found) : unfixable(problem('journal-cut', backup, unsure)),
    );
  }
  if (!problems.some(({ fixable }) => fixable)) return { problems };
  function* content(): Generator<Buffer | string> {
    for (const record of cut?.joined?.() ?? mendedRecords(journal)) yield* [record.bytes, '\n'];
  }
  return { problems, write: { path, content }, takeOut: cut?.joined && backupPath(agentId) };
}

/** A session that was opened and never used has nothing to lose, and a backup is looked at by itself. */
export function lostJournal({ dir, lanes, backups }: Container, state: JsonObject): Problem[] {
  const main = lanes.find(({ agentId }) => agentId === MAIN);
  const signsOfUse = [stateTitle(state), state.lastPrompt, state.lastTurnReason, lanes.find((lane) => lane !== main)];
  if ((main && main.size > 0) || backups.includes(MAIN) || !signsOfUse.some(Boolean)) return [];
  const effect = 'so Kimi has none of the conversation; if your archive has it, restore --force puts it back';
  const message = `is ${main ? 'empty' : 'missing'}, ${effect}`;
  return [unfixable(problem('journal-lost', join(dir, journalPath(MAIN)), message))];
}

/** Finds the first damage that is not plainly a torn record. Such a file may hold all that Kimi wrote, in another form. */
function findEdit(path: string): Problem[] {
  using file = new InputFile(path);
  for (const line of allLines(file)) {
    const cause = piecesOf(line).flatMap((piece) => (isWhole(piece) ? [] : (causeOfEdit(piece.bytes) ?? [])))[0];
    if (cause !== undefined) return [unfixable(problem('file-edited', path, leftAlone(cause), line.number))];
  }
  return [];
}

function lineProblems(path: string, isFirstEngine: boolean): Problem[] {
  using file = new InputFile(path);
  const problems: Problem[] = [];
  let isFirst = true;
  for (const line of allLines(file)) {
    // Only the second engine reads past a byte order mark, and only at the start.
    const text = (line.number === 1 && !isFirstEngine ? withoutBom(line.bytes) : line.bytes).toString();
    if (text === '' || text === '\r') continue;
    const value = tryParse(text);
    if (!isObject(value)) problems.push(badLine(path, line));
    else if (isFirst && isFirstEngine && value.type !== 'metadata')
      problems.push(
        problem('header-missing', path, 'lacks its first line, so Kimi before 0.33 refuses it', line.number),
      );
    else if (line.isOpen) problems.push(problem('line-end-missing', path, `has no line end; ${GLUES_ON}`, line.number));
    isFirst = false;
  }
  return problems;
}

function badLine(path: string, line: RawLine & { isOpen?: boolean }): Problem {
  const pieces = piecesOf(line);
  const [whole, effect] = [pieces.filter(isWhole).length, line.isOpen ? GLUES_ON : STOPS_HERE];
  if (pieces.length <= 1) {
    const isTorn = whole < pieces.length;
    const cause = isTorn
      ? 'is torn: it is not a whole record'
      : 'has invisible characters that are no part of a record';
    return problem('torn-line', path, `${cause}; ${effect}`, line.number);
  }
  const cause =
    whole === pieces.length
      ? `has ${whole} records glued together`
      : `has a torn record glued to ${plural(whole, 'whole one')}`;
  return problem('glued-line', path, `${cause}; ${effect}`, line.number);
}
