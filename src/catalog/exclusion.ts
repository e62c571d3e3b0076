// The projects whose sessions are kept out of every export, as a client's work may have to be.
import { isAtOrBelow } from '../base/recorded-path.js';
import { describe, workDirKeyOf, type Container } from '../kimi/home/container.js';
import { foldersOfProject } from './selection.js';

export interface ExcludeOption {
  /** Folders. A session that ran in or below one, in any of its Git work trees, is never exported. */
  exclude?: readonly string[];
}

export class Exclusion {
  readonly #folders: string[];

  constructor({ exclude = [] }: ExcludeOption) {
    this.#folders = exclude.flatMap(foldersOfProject);
  }

  coversFolder(folder: string | undefined): boolean {
    return folder !== undefined && this.#folders.some((excluded) => isAtOrBelow(folder, excluded));
  }

  /**
   * A session that has lost its state is known by its index row, or by the key that Kimi made of its folder. If nothing
   * says where it ran, the folder's name in that key is enough, since an export cannot be taken back.
   */
  covers(container: Container): boolean {
    if (this.#folders.length === 0) return false;
    const { cwd } = describe(container);
    const known = (key: string | undefined): string | undefined =>
      cwd === undefined ? key?.replace(/_[0-9a-f]{12}$/, '') : key;
    return (
      this.coversFolder(cwd) ||
      this.#folders.some((folder) => known(workDirKeyOf(folder)) === known(container.workDirKey))
    );
  }
}
