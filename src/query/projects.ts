import { compare, upsert } from '../base/collections.js';
import { pathKey } from '../base/recorded-path.js';

/** Gives all spellings of one folder the same name: the first of them in code-unit order. */
export function projectNames(
  folders: readonly (string | undefined)[],
): (cwd: string | undefined) => string | undefined {
  const [byKey, byCwd] = [new Map<string, string>(), new Map<string | undefined, string>()];
  for (const cwd of [...new Set(folders)].filter((folder) => folder !== undefined).sort(compare))
    byCwd.set(
      cwd,
      upsert(byKey, pathKey(cwd), () => cwd),
    );
  return (cwd) => byCwd.get(cwd);
}
