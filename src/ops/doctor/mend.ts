// The writing half of doctor. Each file is staged, and takes its place only if nothing has changed meanwhile.
import { readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { FileError } from '../../base/diagnostics.js';
import { makeWorkDir } from '../../base/output-file.js';
import { entryAt } from '../../base/paths.js';
import type { Container } from '../../kimi/home/container.js';
import { addIndexRow, INDEX_FILE } from '../../kimi/home/home-files.js';
import { asKimiSpells, markChanged } from '../../kimi/home/placement.js';
import { withFolder } from '../../kimi/repair/agent-folder.js';
import { wholeRows } from '../../kimi/repair/place.js';
import { moveSession, rebind } from '../move.js';
import { CHANGED, Replacer, stageFile, type StagedFile } from '../replacer.js';
import { folderIn, readStamp, type Examination, type PlacementProblem } from './examine.js';

export class Mender implements Disposable {
  readonly #replacer: Replacer;
  #staging?: string;
  #isIndexMended = false;

  constructor(private readonly home: string) {
    this.#replacer = new Replacer(home);
  }

  [Symbol.dispose](): void {
    if (this.#staging !== undefined) rmSync(this.#staging, { recursive: true, force: true });
  }

  /** The folder that keeps the originals, if there are any. */
  get keptIn(): string | undefined {
    return this.#replacer.keptIn;
  }

  /** Returns the session's folder, which may be a new one. */
  session(container: Container, { folder, stamp, repairs, placement = [] }: Examination): string {
    const { id, dir } = container;
    const staged = repairs.flatMap(({ write }) => (write ? this.#stage(write.path, write.content()) : []));
    if (placement.some(({ fix }) => fix === 'move' || fix === 'index-row')) this.index();
    if (readStamp(container) !== stamp) throw new FileError(dir, CHANGED);

    const sizes = staged.map(({ path }) => entryAt(join(dir, path))?.size);
    const keptIn = this.#replacer.place(folder, staged);
    for (const { takeOut } of repairs) if (takeOut !== undefined) this.#replacer.takeOut(folder, takeOut);
    if (staged.length > 0) markChanged(this.home, id);
    // The kept file is the very one that Kimi would have had open.
    const grown = staged.map(({ path }) => join(keptIn ?? dir, path)).find((kept, at) => isLarger(kept, sizes[at]));
    if (grown !== undefined)
      throw new FileError(grown, 'got more from Kimi just as it was replaced; the mended session lacks that end');

    // A move comes last, since the others name the old place.
    for (const one of placement) if (one.fix !== 'move') this.#fixPlacement(folder, one);
    const move = placement.find((one) => one.fix === 'move');
    return move?.fix === 'move'
      ? join(this.home, moveSession(this.home, folder, move.project, this.#replacer).folder)
      : dir;
  }

  #fixPlacement(folder: string, one: PlacementProblem): void {
    if (one.fix === 'binding') rebind(this.home, folder, this.#replacer);
    else if (one.fix === 'index-row')
      addIndexRow(this.home, basename(folder), asKimiSpells(this.home, folder), one.project);
    else if (one.fix === 'agent-folder')
      this.#replacer.rewrite('', folderIn(this.home, one.problem.file), (file) => withFolder(file, one.project));
  }

  /** Mends the index once, and before any row is added, so that the kept copy is the index as it was found. */
  index(): void {
    const path = join(this.home, INDEX_FILE);
    if (this.#isIndexMended || !entryAt(path)) return;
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
    return stageFile((this.#staging ??= makeWorkDir('.kimi-asr-doctor-', this.home)), path, content);
  }
}

const isLarger = (path: string, size: number | undefined): boolean => (entryAt(path)?.size ?? 0) > (size ?? Infinity);
