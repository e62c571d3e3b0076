// Kimi makes a session's folder anew for each write. So a session that is moved while it is open goes on in its old
// place, in journals that have no header. Those are its later part.
import { dirname, join } from 'node:path';
import { MAIN } from '../../asr/reference.js';
import { groupBy } from '../../base/collections.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { extentOf, InputFile, sha256, withoutBom, type RawLine } from '../../base/input-file.js';
import { asObject, tryParse } from '../../base/json.js';
import { makeDir, replaceFile } from '../../base/output-file.js';
import { entryAt, walk } from '../../base/paths.js';
import { copyFolder } from '../../base/system.js';
import { stateCwd, stateUpdatedAt } from '../state.js';
import { describe, homeOf, journalPath, type Container } from './container.js';
import { journalHolds } from './copies.js';
import { placedState, stateText } from './placement.js';
import { readState, STATE_FILE } from './state-file.js';

export interface Split {
  first: Container;
  /** In the order in which they were written. There are several if the session was moved again. */
  later: Container[];
}

/** The new content of a file, whose path is relative to the session's folder. */
export interface NewFile {
  path: string;
  content: () => Iterable<Buffer | string>;
}

/** Gives nothing for a journal whose first line cannot be read. */
function hasHeader({ dir }: Container, agentId: string): boolean | undefined {
  return unlessFileFault(() => {
    using file = new InputFile(join(dir, journalPath(agentId)));
    const [line] = file.lines();
    const record = line && asObject(tryParse(withoutBom(line.bytes).toString()));
    return file.size > 0 ? record && record.type === 'metadata' : false;
  });
}

function goesOnFrom(first: Container, later: Container): boolean {
  const isInFirst = (agentId: string): boolean => first.lanes.some((lane) => lane.agentId === agentId);
  // A subagent that began after the move has a header. The first part has its journal only after a killed repair.
  const isNew = (agentId: string): boolean =>
    !isInFirst(agentId) || (agentId !== MAIN && journalHolds(later, agentId, join(first.dir, journalPath(agentId))));
  return (
    hasHeader(first, MAIN) === true &&
    later.lanes.every(({ agentId }) => hasHeader(later, agentId) === false || isNew(agentId))
  );
}

export function findSplits(containers: readonly Container[]): Split[] {
  const namesakes = [...groupBy(containers, ({ id }) => id).values()].filter(({ length }) => length > 1);
  return namesakes
    .flatMap((copies) => [...groupBy(copies, ({ dir }) => homeOf(dir) ?? dir).values()])
    .flatMap((parts) => {
      const first = parts.find((one) => parts.every((other) => other === one || goesOnFrom(one, other)));
      const timeOf = (part: Container): number => describe(part).updatedAt ?? Number.MAX_SAFE_INTEGER;
      const later = parts.filter((part) => part !== first).sort((a, b) => timeOf(a) - timeOf(b));
      return first && later.length > 0 ? { first, later } : [];
    });
}

/** A repair gives an undo other line numbers, so the numbers do not tell one from another. */
function identityOf(bytes: Buffer): string {
  const record = bytes.includes('"agent.switched"') ? asObject(tryParse(bytes.toString())) : undefined;
  return record?.type === 'agent.switched' ? `undo ${JSON.stringify(record.time)}` : sha256(bytes);
}

/** How many of the first of some lines a journal has already, in one run. A repair that was killed may have added them. */
export function countPresent(journal: InputFile, lines: Iterable<Pick<RawLine, 'bytes'>>): number {
  const identitiesOf = (all: typeof lines): string[] => Array.from(all, ({ bytes }) => identityOf(bytes));
  const [present, wanted] = [identitiesOf(journal.lines()), identitiesOf(lines)];
  let most = 0;
  for (let start = 0; start < present.length; start++) {
    let count = 0;
    while (count < wanted.length && present[start + count] === wanted[count]) count++;
    most = Math.max(most, count);
  }
  return most;
}

/** Changes the later lines of a journal, given the lines before them. */
export type Adjuster = (later: Iterable<RawLine>, first: InputFile) => Iterable<Pick<RawLine, 'bytes' | 'overflow'>>;

function* joinedJournal(firstPath: string, laterPath: string, adjust: Adjuster): Generator<Buffer | string> {
  using first = new InputFile(firstPath);
  using later = new InputFile(laterPath);
  const joined = countPresent(first, later.lines());
  function* newLines(): Generator<RawLine> {
    for (const line of later.lines()) if (line.number > joined) yield line;
  }
  yield* first.chunks();
  if (first.committedSize() < first.size) yield '\n';
  for (const { bytes, overflow } of adjust(newLines(), first)) {
    yield* overflow?.() ?? [bytes];
    yield '\n';
  }
  yield* later.chunks(later.committedSize());
}

function* contentOf(path: string): Generator<Buffer> {
  using file = new InputFile(path);
  yield* file.chunks();
}

/** The later state has the last prompt and the new agents, but names the old place. */
function joinedState(first: string, later: string, spelled: string): NewFile[] {
  const [before, after] = [readState(first).value, readState(later).value];
  if (!after) return [];
  const isStale = (stateUpdatedAt(after) ?? 0) < (stateUpdatedAt(before) ?? 0);
  const agents = { ...asObject(before?.agents), ...asObject(after.agents) };
  const state = { ...(isStale ? before : after), agents };
  return [{ path: STATE_FILE, content: () => [stateText(placedState(state, spelled, stateCwd(before)))] }];
}

/** What to write into the folder `first`, so that it holds a later part too. `spelled` is that folder as Kimi names it. */
export function joinedFiles(first: string, later: string, spelled: string, adjust: Adjuster = (all) => all): NewFile[] {
  const files = [...walk(later)].flatMap(({ path, entry }): NewFile[] => {
    const [before, after] = [join(first, path), join(later, path)];
    if (!entry.isFile() || path === STATE_FILE) return [];
    const copy = { path, content: () => contentOf(after) };
    if (!entryAt(before)) return [copy];
    if (/^agents\/[^/]+\/wire\.jsonl$/.test(path))
      return [{ path, content: () => joinedJournal(before, after, adjust) }];
    if (extentOf(before).sha256 === extentOf(after).sha256) return [];
    // Kimi adds to some such files and overwrites others, so both versions stay.
    return [{ path: `${path}.before-move`, content: () => contentOf(before) }, copy];
  });
  return [...files, ...joinedState(first, later, spelled)];
}

/** Makes the whole session in an empty folder, for a command that only reads the home. */
export function joinInto(dir: string, { first, later }: Split): void {
  copyFolder(first.dir, dir);
  for (const part of later)
    for (const { path, content } of joinedFiles(dir, part.dir, first.dir)) {
      makeDir(dirname(join(dir, path)));
      replaceFile(join(dir, path), content());
    }
}
