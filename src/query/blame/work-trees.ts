// Where in the repository a recorded path lies.
import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { upsert } from '../../base/collections.js';
import { pathMapper, type PathMap, type PathMapper } from '../../base/path-map.js';
import { contains, realPath } from '../../base/paths.js';
import { ignoresCase } from '../../base/recorded-path.js';

export interface Place {
  /** The root of the work tree. */
  tree: string;
  /** The path lies within the work tree, and is spelled as Git spells it. */
  path: string;
}

export class WorkTrees {
  readonly roots: readonly string[];
  readonly #mapped: PathMapper;
  readonly #folders = new Map<string, Place | null>();

  constructor(trees: readonly string[], map: PathMap | undefined) {
    // A work tree may lie within another.
    this.roots = trees.toSorted((a, b) => b.length - a.length);
    this.#mapped = pathMapper(map);
  }

  ofFile(recorded: string): Place | undefined {
    const here = this.#here(recorded);
    const folder = here === undefined ? undefined : this.#folder(dirname(here));
    if (here === undefined || !folder) return undefined;
    return { tree: folder.tree, path: folder.path === '' ? basename(here) : `${folder.path}/${basename(here)}` };
  }

  ofFileOrFolder(recorded: string): Place | undefined {
    const here = this.#here(recorded);
    return (here === undefined ? undefined : this.#folder(here)) ?? undefined;
  }

  /** The work tree in which Git would have run from that folder. */
  treeOf(recorded: string | undefined): string | undefined {
    const { tree, path = '' } = (recorded === undefined ? undefined : this.ofFileOrFolder(recorded)) ?? {};
    const names = path.split('/').filter(Boolean);
    const isInSubmodule = names.some((_, index) => existsSync(join(tree ?? '', ...names.slice(0, index + 1), '.git')));
    return isInSubmodule ? undefined : tree;
  }

  /** The place of a recorded folder that lay within a work tree, and is there no longer. */
  ofGoneFolder(recorded: string): Place | undefined {
    const place = this.ofFileOrFolder(recorded);
    return place && !existsSync(join(place.tree, place.path)) ? place : undefined;
  }

  #here(recorded: string): string | undefined {
    return this.#mapped(recorded) ?? (isAbsolute(recorded) ? recorded : undefined);
  }

  #folder(here: string): Place | null {
    return upsert(this.#folders, here, () => {
      // To look for a link on a network share would be to go there.
      const real = /^[\\/]{2}/.test(here) || here.includes('\0') ? here : realPath(here);
      const tree = this.roots.find((root) => contains(root, real));
      return tree === undefined ? null : { tree, path: relative(tree, real).split(sep).join('/') };
    });
  }
}

/** Finds which of the repository's paths a session meant. Windows and macOS ignore case, and macOS how accents are encoded. */
export function nameMatcher(paths: Iterable<string>): (path: string, recorded: string) => string | undefined {
  const names = [...paths];
  const exact = new Map([
    ...names.map((path) => [path.normalize(), path] as const),
    ...names.map((path) => [path, path] as const),
  ]);
  const folded = new Map(names.map((path) => [path.normalize().toLowerCase(), path]));
  return (path, recorded) =>
    exact.get(path) ??
    exact.get(path.normalize()) ??
    (recorded.startsWith('/') && !ignoresCase(recorded) ? undefined : folded.get(path.normalize().toLowerCase()));
}

/** The last name of a path of any system, for a quick first comparison. */
export const lastNameOf = (path: string): string =>
  path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
