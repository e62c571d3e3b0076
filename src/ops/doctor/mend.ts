// The writing half of doctor. Each file is staged, and takes its place only if nothing has changed meanwhile.
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { removeIfEmpty } from '../../archive/folder.js';
import { FileError } from '../../base/diagnostics.js';
import { entryAt, inside } from '../../base/paths.js';
import { remove } from '../../base/system.js';
import { appendLines } from '../../kimi/home/append.js';
import { containerAt, journalPath, type Container } from '../../kimi/home/container.js';
import { addIndexRow, INDEX_FILE } from '../../kimi/home/home-files.js';
import { asKimiSpells, inHome, markChanged } from '../../kimi/home/placement.js';
import { joinedFiles, type NewFile } from '../../kimi/home/split.js';
import { withFolder } from '../../kimi/repair/agent-folder.js';
import { withUndosShifted } from '../../kimi/repair/backup.js';
import { noteSize, readLateRecords } from '../../kimi/repair/late-lines.js';
import { badIndexLines, wholeRows } from '../../kimi/repair/place.js';
import { moveSession, rebind } from '../move.js';
import { CHANGED, makeStaging, Replacer, stageFile, type StagedFile } from '../replacer.js';
import { folderIn, readStamp, type Examination, type PlacementProblem, type StrayLines } from './examine.js';

export class Mender implements Disposable {
  readonly #replacer: Replacer;
  #staging?: string;
  #isIndexMended = false;

  constructor(private readonly home: string) {
    this.#replacer = new Replacer(home);
  }

  [Symbol.dispose](): void {
    if (this.#staging !== undefined) remove(this.#staging, { recursive: true, force: true });
  }

  /** The folder that keeps the originals, if there are any. */
  get keptIn(): string | undefined {
    return this.#replacer.keptIn;
  }

  /** Returns the session's folder, which may be a new one. */
  session(container: Container, { folder, stamp, strays, repairs, placement = [] }: Examination): string {
    const { dir } = container;
    // What comes back changes the journals, so the rest waits for the next examination.
    if (strays[0]) {
      this.#bringBack(container, strays[0]);
      return dir;
    }
    if (placement.some(({ fix }) => fix === 'move' || fix === 'index-row')) this.index();
    this.#replace(
      dir,
      repairs.flatMap(({ write }) => write ?? []),
      () => readStamp(container) === stamp,
    );
    for (const { takeOut } of repairs) if (takeOut !== undefined) this.#replacer.takeOut(folder, takeOut);

    // A move comes last, since the others name the old place.
    for (const one of placement) if (one.fix !== 'move') this.#fixPlacement(folder, one);
    const move = placement.find((one) => one.fix === 'move');
    return move?.fix === 'move'
      ? join(this.home, moveSession(this.home, folder, move.project, this.#replacer).folder)
      : dir;
  }

  #replace(dir: string, files: NewFile[], isAsRead: () => boolean): void {
    const staged = files.map(({ path, content }) => ({
      sizeRead: entryAt(join(dir, path))?.size,
      ...this.#stage(path, content()),
    }));
    if (!isAsRead()) throw new FileError(dir, CHANGED);
    this.#replacer.place(folderIn(this.home, dir), staged);
    if (staged.length > 0) markChanged(this.home, basename(dir));
  }

  #bringBack({ dir }: Container, stray: StrayLines): void {
    if ('grown' in stray) {
      const journal = inside(dir, journalPath(stray.grown.agentId));
      appendLines(journal, readLateRecords(stray.grown, journal));
      noteSize(stray.grown);
      return;
    }
    const { part } = stray;
    const readStamps = (): string => [dir, part.dir].map((each) => readStamp(containerAt(each, []) ?? part)).join();
    const before = readStamps();
    const files = joinedFiles(dir, part.dir, asKimiSpells(this.home, folderIn(this.home, dir)), withUndosShifted);
    this.#replace(dir, files, () => readStamps() === before);
    const sizes = new Map(part.lanes.map(({ agentId, size }) => [journalPath(agentId), size]));
    this.#replacer.takeOut(folderIn(this.home, dirname(part.dir)), part.id, sizes);
    removeIfEmpty(dirname(part.dir));
  }

  #fixPlacement(folder: string, one: PlacementProblem): void {
    if (one.fix === 'binding') rebind(inHome(this.home, folder));
    else if (one.fix === 'index-row')
      addIndexRow(this.home, basename(folder), asKimiSpells(this.home, folder), one.project);
    else if (one.fix === 'agent-folder')
      this.#replacer.rewrite('', folderIn(this.home, one.problem.file), (file) => withFolder(file, one.project));
  }

  /** Mends the index once, and before any row is added, so that the kept copy is the index as it was found. */
  index(): void {
    const path = join(this.home, INDEX_FILE);
    if (this.#isIndexMended || !entryAt(path) || badIndexLines(this.home).some(({ problem }) => !problem.fixable))
      return;
    const before = readFileSync(path);
    const staged = this.#stage(INDEX_FILE, wholeRows(this.home));
    if (!readFileSync(path).equals(before)) throw new FileError(path, CHANGED);
    this.#replacer.place('', [staged]);
    this.#isIndexMended = true;
  }

  strayFile(path: string): void {
    this.#replacer.takeOut(folderIn(this.home, dirname(path)), basename(path));
  }

  #stage(path: string, content: Iterable<Buffer | string>): StagedFile {
    return stageFile((this.#staging ??= makeStaging(this.home)), path, content);
  }
}
