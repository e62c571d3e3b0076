// The files that a shell command may have renamed.
import type { Move } from '../../asr/model.js';
import { resolveRecorded } from '../../base/recorded-path.js';
import { splitScript } from './shell.js';

/** Reads `mv` and `git mv` with names that are spelled out, up to the first change of folder. */
export function movesBy(script: string, cwd: string | undefined): Move[] {
  const moves: Move[] = [];
  for (const item of /\bmv\s/.test(script) ? splitScript(script) : []) {
    if (typeof item === 'string') continue;
    const [program, ...args] = item.words[0] === 'git' ? item.words.slice(1) : item.words;
    if (program === 'cd' || program === 'pushd') break;
    const names = args.filter((word) => !word?.startsWith('-'));
    const target = names.pop();
    if (program !== 'mv' || target === undefined) continue;
    for (const from of names.filter((name) => name !== undefined)) {
      const name = from.slice(from.lastIndexOf('/') + 1);
      // Only the disk knew whether the target was a folder.
      const isFolder = names.length > 1 || /(?:^|\/)\.{0,2}$/.test(target) || (hasEnding(name) && !hasEnding(target));
      moves.push({
        oldPath: resolveRecorded(from, cwd),
        path: resolveRecorded(isFolder ? `${target}/${name}` : target, cwd),
      });
    }
  }
  return moves;
}

const hasEnding = (path: string): boolean => /[^/]\.[^/]+$/.test(path);
