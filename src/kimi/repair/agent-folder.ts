// The first engine notes the folder that a subagent works in, and enters it again as it reads that record. If the
// folder is gone it crashes, so no later record can put that right.
import { join } from 'node:path';
import { InputFile, type RawLine } from '../../base/input-file.js';
import type { JsonObject } from '../../base/json.js';
import { realPath } from '../../base/paths.js';
import { asAbsolutePath } from '../../base/recorded-path.js';
import { containerAt, journalPath } from '../home/container.js';
import { allLines, recordsOfType } from './whole-records.js';

export interface OtherFolder {
  /** The journal, relative to the session's folder. */
  path: string;
  line: number;
  named: string;
}

/** Finds a record of the line that sends its agent to another folder than the project. */
function settingElsewhere(line: RawLine, project: string): JsonObject | undefined {
  return recordsOfType('config.update', line).find(({ cwd }) => {
    const named = asAbsolutePath(cwd);
    return named !== undefined && realPath(named) !== realPath(project);
  });
}

/** Finds the first such record in each journal of a session. */
export function otherFolders(dir: string, project: string): OtherFolder[] {
  return (containerAt(dir, [])?.lanes ?? []).flatMap(({ agentId }) => {
    const path = journalPath(agentId);
    using file = new InputFile(join(dir, path));
    for (const line of allLines(file)) {
      const named = asAbsolutePath(settingElsewhere(line, project)?.cwd);
      if (named !== undefined) return { path, line: line.number, named };
    }
    return [];
  });
}

/** Gives the lines of a sound journal, with the project as the folder of every agent. */
export function* withFolder(file: InputFile, project: string): Generator<Buffer | string> {
  for (const line of allLines(file)) {
    const other = settingElsewhere(line, project);
    yield* [other ? JSON.stringify({ ...other, cwd: project }) : line.bytes, '\n'];
  }
}
