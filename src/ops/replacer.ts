// Puts staged files into a Kimi home. Whatever stood in their place is kept first.
import { linkSync, mkdtempSync, statSync, utimesSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { errorCode, FileError, isFileFault } from '../base/diagnostics.js';
import { InputFile } from '../base/input-file.js';
import { makeWorkDir, OutputFile, syncToDisk } from '../base/output-file.js';
import { copyOwnerAndMode, inheritOwner, makeDirInHome } from '../base/owner.js';
import { entryAt } from '../base/paths.js';
import { remove, rename } from '../base/system.js';
import { REPLACED } from '../kimi/home/home-files.js';
import { inHome } from '../kimi/home/placement.js';
import { noteSize } from '../kimi/repair/late-lines.js';

export const CHANGED = 'changed meanwhile, so it was left alone; close the session in Kimi, and try again';

export interface StagedFile {
  /** The path is relative to the container. */
  path: string;
  staged: string;
  /** How much of the file that it replaces went into it. By default that is all. */
  sizeRead?: number;
}

/** Makes a folder in the home to stage files in, and clears those of runs that were killed. */
export const makeStaging = (home: string): string => makeWorkDir('.kimi-asr-', home);

/** Writes the new content of `path` into the folder `staging`, for `Replacer.place`. */
export function stageFile(staging: string, path: string, content: Iterable<Uint8Array | string>): StagedFile {
  using file = new OutputFile(staging);
  for (const piece of content) file.write(piece);
  file.end();
  file.keep();
  return { path, staged: file.path };
}

/** A linked project's folder may be on another disk than the home, which no rename reaches. */
function moveFile(from: string, to: string): void {
  try {
    rename(from, to);
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    copyAcross(from, to);
  }
}

function copyAcross(from: string, to: string): void {
  const stats = statSync(from);
  using source = new InputFile(from);
  using copy = new OutputFile(dirname(to));
  for (const chunk of source.chunks()) copy.write(chunk);
  copyOwnerAndMode(stats, copy.path);
  copy.moveTo(to, { durable: true });
  utimesSync(to, stats.atime, stats.mtime);
}

export class Replacer {
  /** This folder is made when first needed. It is laid out like a home, so that it can be exported like one. */
  #kept?: string;

  constructor(private readonly home: string) {}

  get keptIn(): string | undefined {
    return this.#kept;
  }

  /** `folder` is relative to the home, and may be empty. Returns the folder that keeps what was replaced, if any. */
  place(folder: string, files: readonly StagedFile[]): string | null {
    let keptIn: string | null = null;
    for (const { path, staged, sizeRead } of files) {
      const target = this.#at(folder, path);
      makeDirInHome(dirname(target));
      // Not only those that were in the way when the change was planned: Kimi may have written since.
      const original = entryAt(target);
      if (original) {
        keptIn = join(this.#keptFolder(), folder);
        syncToDisk(staged);
        this.#noteSize(this.#keep(target, join(keptIn, path)), sizeRead ?? original.size);
      }
      if (original?.isFile()) copyOwnerAndMode(original, staged);
      else inheritOwner(staged, dirname(target));
      moveFile(staged, target);
    }
    return keptIn;
  }

  /** Stages one file and places it. */
  write(folder: string, path: string, content: Iterable<string | Uint8Array>): string | null {
    return this.#placeOne(folder, (staging) => stageFile(staging, path, content));
  }

  /** Replaces a file with what `change` makes of it, unless something writes to it meanwhile. */
  rewrite(folder: string, path: string, change: (file: InputFile) => Iterable<string | Uint8Array>): string | null {
    // Windows does not replace a file that is open, so it is closed first.
    return this.#placeOne(folder, (staging) => {
      using file = new InputFile(this.#at(folder, path));
      const staged = stageFile(staging, path, change(file));
      if (file.touched) throw new FileError(file.path, CHANGED);
      return { ...staged, sizeRead: file.size };
    });
  }

  #placeOne(folder: string, stage: (staging: string) => StagedFile): string | null {
    const staging = makeStaging(this.home);
    try {
      return this.place(folder, [stage(staging)]);
    } finally {
      remove(staging, { recursive: true, force: true });
    }
  }

  /** Takes a file or a folder out of its place. `sizesRead` says how much of each journal in it was read, by path. */
  takeOut(folder: string, path: string, sizesRead: ReadonlyMap<string, number> = new Map()): void {
    const target = this.#at(folder, path);
    const kept = this.#keep(target, join(this.#keptFolder(), folder, path));
    for (const [journal, size] of sizesRead) this.#noteSize(join(kept, journal), size);
    remove(target, { force: true });
  }

  /** Keeps a file that lies elsewhere as the one of that path. The caller then replaces it. */
  keepAs(original: string, folder: string, path: string): void {
    this.#keep(original, join(this.#keptFolder(), folder, path));
  }

  #at(folder: string, path: string): string {
    return inHome(this.home, folder === '' ? path : `${folder}/${path}`);
  }

  #keptFolder(): string {
    if (this.#kept !== undefined) return this.#kept;
    const parent = dirname(inHome(this.home, `${REPLACED}/-`));
    makeDirInHome(parent);
    const now = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
    this.#kept = mkdtempSync(join(parent, `${now}-`));
    inheritOwner(this.#kept);
    return this.#kept;
  }

  /** A second name for the same file also catches a line that a running Kimi still appends, and `doctor` finds it. */
  #keep(original: string, wanted: string): string {
    makeDirInHome(dirname(wanted));
    // A file can be replaced twice in one run, and the first version must stay.
    let kept = wanted;
    for (let version = 2; entryAt(kept); version++) kept = `${wanted}.${version}`;
    try {
      linkSync(original, kept);
    } catch (error) {
      // A folder cannot have one, nor can a file on FAT.
      if (!isFileFault(error)) throw error;
      if (errorCode(error) === 'EXDEV' && entryAt(original)?.isFile()) copyAcross(original, kept);
      else rename(original, kept, original);
    }
    syncToDisk(dirname(kept), 'folder');
    return kept;
  }

  #noteSize(kept: string, size: number): void {
    const keptIn = this.#keptFolder();
    noteSize({ keptIn, path: relative(keptIn, kept).split(sep).join('/'), size });
  }
}
