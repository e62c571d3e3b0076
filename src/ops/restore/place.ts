// Puts staged files into a Kimi home. Whatever stood in their place is kept first.
import { linkSync, mkdtempSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isFileFault } from '../../base/diagnostics.js';
import { makeDir, syncToDisk } from '../../base/output-file.js';
import { entryAt, inside } from '../../base/paths.js';

const KEPT_FOLDER = 'kimi-asr-replaced';

export interface StagedFile {
  /** Relative to the container. */
  path: string;
  staged: string;
}

export class Replacer {
  /** Made when first needed. It is laid out like a home, so that it can be read and exported like one. */
  #kept?: string;

  constructor(private readonly home: string) {}

  /** Returns the folder that keeps what was replaced, if anything was. */
  place(folder: string, files: readonly StagedFile[]): string | null {
    let keptIn: string | null = null;
    for (const { path, staged } of files) {
      const target = inside(this.home, `${folder}/${path}`);
      makeDir(dirname(target));
      // Not only those that were in the way when the restore was planned: Kimi may have written since.
      if (entryAt(target)) {
        keptIn = join(this.#keptFolder(), folder);
        syncToDisk(staged);
        keep(target, join(keptIn, path));
      }
      renameSync(staged, target);
    }
    return keptIn;
  }

  #keptFolder(): string {
    if (this.#kept !== undefined) return this.#kept;
    const parent = dirname(inside(this.home, `${KEPT_FOLDER}/-`));
    makeDir(parent);
    const now = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
    return (this.#kept = mkdtempSync(join(parent, `${now}-`)));
  }
}

/** A second name for the same file also catches a line that a running Kimi still appends. */
function keep(original: string, kept: string): void {
  makeDir(dirname(kept));
  try {
    linkSync(original, kept);
  } catch (error) {
    // A folder cannot have one, nor can a file on FAT.
    if (!isFileFault(error)) throw error;
    renameSync(original, kept);
  }
  syncToDisk(dirname(kept), 'folder');
}
