// The files that a step of a shell script renames.
import { operandsOf, pathFrom, type Step } from './steps.js';

/** Reads `mv` and `git mv`, as far as the names are spelled out. */
export function movesBy(step: Step): { oldPath: string; path: string }[] {
  if (step.name !== 'mv' && step.name !== 'git mv') return [];
  // With other options it may do nothing, or take its operands in another order.
  if (step.args.some((word) => word?.startsWith('-') && !/^(?:-[fv]+|--(?:force|verbose)?)$/.test(word))) return [];
  const names = operandsOf(step);
  const target = names.pop();
  return names.flatMap((from) => {
    if (from === undefined || target === undefined) return [];
    const name = from.replace(/\/$/, '').replace(/.*\//, '');
    // Only the disk knew whether the target was a folder.
    const isFolder = names.length > 1 || /(?:^|\/)\.{0,2}$/.test(target) || (hasEnding(name) && !hasEnding(target));
    const [oldPath, path] = [from, isFolder ? `${target}/${name}` : target].map((word) => pathFrom(step.dir, word));
    return oldPath === undefined || path === undefined ? [] : { oldPath, path };
  });
}

const hasEnding = (path: string): boolean => /[^/]\.[^/]+$/.test(path);
