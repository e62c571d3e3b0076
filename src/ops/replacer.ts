// Puts staged files into a Kimi home. Whatever stood in their place is kept first.
import { linkSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FileError, isFileFault } from '../base/diagnostics.js';
import { InputFile } from '../base/input-file.js';
import { makeDir, OutputFile, syncToDisk } from '../base/output-file.js';
import { entryAt, inside } from '../base/paths.js';
import { REPLACED } from '../kimi/home/home-files.js';

export const CHANGED = 'changed meanwhile, so it was left alone; close the session in Kimi, and try again';

export interface StagedFile {
  /** The path is relative to the container. */
  path: string;
  staged: string;
}

/** Writes the new content of `path` into the folder `staging`, for `Replacer.place`. */
export function stageFile(staging: string, path: string, content: Iterable<Uint8Array | string>): StagedFile {
  using file = new OutputFile(staging);
  for (const piece of content) file.write(piece);
  file.end();
  file.keep();
  return { path, staged: file.path };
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
    for (const { path, staged } of files) {
      const target = this.#at(folder, path);
      makeDir(dirname(target));
      // Not only those that were in the way when the change was planned: Kimi may have written since.
      if (entryAt(target)) {
        keptIn = join(this.#keptFolder(), folder);
        syncToDisk(staged);
        keep(target, join(keptIn, path));
      }
      renameSync(staged, target);
    }
    return keptIn;
  }

  /** Stages one file and places it. */
  write(folder: string, path: string, content: Iterable<string | Uint8Array>): string | null {
    using file = new OutputFile(this.home);
    for (const piece of content) file.write(piece);
    file.end();
    return this.place(folder, [{ path, staged: file.path }]);
  }

  /** Replaces a file with what `change` makes of it, unless something writes to it meanwhile. */
  rewrite(folder: string, path: string, change: (file: InputFile) => Iterable<string | Uint8Array>): string | null {
    using file = new InputFile(this.#at(folder, path));
    function* checked(): Generator<string | Uint8Array> {
      yield* change(file);
      if (file.touched) throw new FileError(file.path, CHANGED);
    }
    return this.write(folder, path, checked());
  }

  /** Takes a file out of its place, and returns the folder that keeps it. */
  takeOut(folder: string, path: string): string {
    const keptIn = join(this.#keptFolder(), folder);
    const target = this.#at(folder, path);
    keep(target, join(keptIn, path));
    rmSync(target, { force: true });
    return keptIn;
  }

  #at(folder: string, path: string): string {
    return inside(this.home, folder === '' ? path : `${folder}/${path}`);
  }

  #keptFolder(): string {
    if (this.#kept !== undefined) return this.#kept;
    const parent = dirname(inside(this.home, `${REPLACED}/-`));
    makeDir(parent);
    const now = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
    return (this.#kept = mkdtempSync(join(parent, `${now}-`)));
  }
}

/** A second name for the same file also catches a line that a running Kimi still appends. */
function keep(original: string, wanted: string): void {
  makeDir(dirname(wanted));
  // A file can be replaced twice in one run, and the first version must stay.
  let kept = wanted;
  for (let version = 2; entryAt(kept); version++) kept = `${wanted}.${version}`;
  try {
    linkSync(original, kept);
  } catch (error) {
    // A folder cannot have one, nor can a file on FAT.
    if (!isFileFault(error)) throw error;
    renameSync(original, kept);
  }
  syncToDisk(dirname(kept), 'folder');
}
