// A repository's work trees, read from its own files: a list of sessions must not need Git, nor wait for it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { unlessFileFault } from '../diagnostics.js';
import { foldersUp, realPath } from '../paths.js';

export const isWorkTree = (folder: string): boolean => existsSync(join(folder, '.git'));

/** Such a file holds one path, which may start at the file's own folder. */
const pathIn = (file: string): string | undefined =>
  unlessFileFault(() =>
    resolve(
      dirname(file),
      readFileSync(file, 'utf8')
        .replace(/^gitdir: /, '')
        .trimEnd(),
    ),
  );

/** The real paths of all the work trees that share a repository with the one at `root`, which comes first. */
export function workTreesOf(root: string): string[] {
  const own = pathIn(join(root, '.git')) ?? join(root, '.git');
  const shared = pathIn(join(own, 'commondir')) ?? own;
  const names = unlessFileFault(() => readdirSync(join(shared, 'worktrees'))) ?? [];
  const linked = names.flatMap((name) => pathIn(join(shared, 'worktrees', name, 'gitdir')) ?? []);
  const trees = [shared, ...linked].filter((path) => basename(path) === '.git').map((path) => dirname(path));
  return [...new Set([root, ...trees].map(realPath))];
}

/** The same folder in each work tree of its repository. Outside a repository, it is only its own real path. */
export function inEveryWorkTree(folder: string): string[] {
  const real = realPath(folder);
  const root = foldersUp(real).find(isWorkTree);
  return root === undefined ? [real] : workTreesOf(root).map((tree) => join(tree, relative(root, real)));
}
