// The first engine notes the folder that a subagent works in, and enters it again as it reads that record. If the
// folder is gone it crashes, so no later record can put that right.
import { join } from 'node:path';
import { InputFile, type RawLine } from '../../base/input-file.js';
import { realPath } from '../../base/paths.js';
import { asAbsolutePath } from '../../base/recorded-path.js';
import { containerAt, journalPath } from '../home/container.js';
import { allLines, isWhole, piecesOf, type WholeRecord } from './whole-records.js';

const SETTINGS = 'config.update';

export interface OtherFolder {
  /** The journal, relative to the session's folder. */
  path: string;
  line: number;
  named: string;
}

function namedIn({ record }: WholeRecord, project: string): string | undefined {
  const named = record.type === SETTINGS ? asAbsolutePath(record.cwd) : undefined;
  return named !== undefined && realPath(named) !== realPath(project) ? named : undefined;
}

const settingsIn = (line: RawLine): WholeRecord[] =>
  line.bytes.includes(SETTINGS) ? piecesOf(line).filter(isWhole) : [];

/** For each journal of a session, the first record that sends its agent to another folder than the project. */
export function otherFolders(dir: string, project: string): OtherFolder[] {
  return (containerAt(dir, [])?.lanes ?? []).flatMap(({ agentId }) => {
    const path = journalPath(agentId);
    using file = new InputFile(join(dir, path));
    for (const line of allLines(file))
      for (const each of settingsIn(line)) {
        const named = namedIn(each, project);
        if (named !== undefined) return { path, line: line.number, named };
      }
    return [];
  });
}

/** A sound journal with the project in those records. */
export function* withFolder(file: InputFile, project: string): Generator<Buffer | string> {
  for (const line of allLines(file)) {
    const other = settingsIn(line).find((each) => namedIn(each, project) !== undefined);
    yield* [other ? JSON.stringify({ ...other.record, cwd: project }) : line.bytes, '\n'];
  }
}
