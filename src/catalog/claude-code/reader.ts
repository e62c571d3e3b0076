// A session file of Claude Code, which only `resume` reads.
import { basename, dirname, join } from 'node:path';
import { CLAUDE_CODE } from '../../agents/names.js';
import { MAIN } from '../../asr/reference.js';
import { fromError, isFileFault } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { InputFile } from '../../base/input-file.js';
import { entryAt, walk } from '../../base/paths.js';
import { chooseCopy } from '../choose-copy.js';
import { inText } from '../marked-text.js';
import { referable, type Candidate, type OpenLane, type Reader, type SessionFile } from '../reader.js';
import { unfinishedLine } from '../stream/files.js';
import { ASR_GRAMMAR } from '../stream/grammar.js';
import { streamFile } from '../stream/reader.js';
import { readSessionFile } from './file.js';
import { recordsOf } from './records.js';

/** The place of a session is the path of its file. */
export const reader: Reader<string> = {
  grammar: ASR_GRAMMAR,
  list({ sessions, copies }, { paths, options, diagnostics }) {
    for (const path of options.superseded === undefined ? paths : []) {
      try {
        const own = candidateAt(path);
        const { id } = own.source;
        const other = sessions.get(id);
        copies.push(own.source);
        using file = openLines(path);
        if (file.committedSize() < file.size) diagnostics.push(unfinishedLine(path));
        sessions.set(id, { nativeId: id, choose: () => (other ? laterOf(other.choose(), own) : own) });
      } catch (error) {
        if (!isFileFault(error)) throw error;
        diagnostics.push(fromError('unreadable', path, error));
      }
    }
  },
  lanes: ({ place: path, nativeId }, { redactor }): OpenLane[] => [
    {
      agentId: MAIN,
      path,
      *records() {
        // The notes hold none of the session's text.
        for (const { local, ...record } of recordsOf(readSessionFile(path), nativeId))
          yield { ...(redactor?.value(record) ?? record), local };
      },
    },
  ],
  files: ({ place: path }, _diagnostics, folders) => [streamFile(path), ...filesBeside(path, folders)],
  nameOf: ({ place: path }) => path,
};

const laterOf = (one: Candidate, other: Candidate): Candidate =>
  chooseCopy(one, other, { holds: () => false, timeOf: (copy) => copy.lastWritten() }).used;

function candidateAt(path: string): Candidate<string> {
  const { sessionId = basename(path, '.jsonl'), cwd, createdAt, updatedAt } = readSessionFile(path);
  const [id, dir] = [referable(sessionId), dirname(path)];
  return {
    source: {
      ...{ id, nativeId: id, agentName: CLAUDE_CODE, format: 'claude-code', place: path },
      ...{ dir, origin: dir, key: basename(path), context: '' },
      lanes: [{ agentId: MAIN, path, size: entryAt(path)?.size ?? 0 }],
      condition: { superseded: 0, repaired: [], damagedStreams: 0 },
    },
    describe: () => ({ cwd, createdAt, updatedAt }),
    lastWritten: () => updatedAt,
  };
}

/** A folder of the session's name has its subagents and its long outputs. They do not travel, but may give a secret away. */
function filesBeside(path: string, folders: string[] = []): SessionFile[] {
  const root = join(dirname(path), basename(path, '.jsonl'));
  folders.push(root);
  return (entryAt(root)?.isDirectory() ? [...walk(root)] : []).flatMap(({ path: name, entry }) => {
    const file = join(root, name);
    folders.push(dirname(file));
    if (!entry.isFile() || !/\.(?:jsonl?|txt)$/.test(name)) return [];
    return name.endsWith('.jsonl') ? streamFile(file) : textFile(name, file);
  });
}

const textFile = (path: string, file: string): SessionFile => ({
  path,
  file,
  *marked(redactor) {
    using input = new InputFile(file);
    yield* inText(() => input.chunks(), redactor);
  },
});
