// What the commits that a version builds on say of its lines, against what the replay alone would say.
import { isDistinctive } from './distinctive.js';
import { survivors, textsOf, type Line, type Version } from './version.js';

/** An edit that puts back what a parent has, as in a move or at the end of an experiment, did not write it. */
export function withoutRetyped(
  version: Version,
  parents: readonly Version[],
  committed: ReadonlyMap<Line, Version>,
): Version {
  const isNew = (line: Line): boolean => line.origin !== undefined && !committed.has(line);
  if (!version.some(isNew)) return version;
  const [texts, present] = [textsOf(version), new Set(version)];
  const olds = parents.map((parent) => survivors(parent, texts));
  // The sides of a conflict share their last lines, so in a merge the other side's may stand for one that is present.
  const isFree = (line: Line | undefined): boolean => line !== undefined && (parents.length > 1 || !present.has(line));
  return changed(version, (line, index) => (isNew(line) && olds.map((old) => old[index]).find(isFree)) || line);
}

/**
 * A squash or a rebase brings the lines of a commit that is no parent. But where most of that commit's lines stayed
 * behind, and at most one distinctive line came, a person may as well have typed it.
 */
export function withoutStrays(
  version: Version,
  parents: readonly Version[],
  committed: ReadonlyMap<Line, Version>,
  since: number,
): Version {
  const inherited = new Set(parents.flat());
  const isForeign = (line: Line): boolean => line.origin !== undefined && !inherited.has(line);
  const brought = new Set(version.filter((line) => isForeign(line) && committed.has(line)));
  if (brought.size === 0 || [...brought].filter(({ text }) => isDistinctive(text)).length > 1) return version;
  const sources = new Set(Array.from(brought, (line) => committed.get(line) ?? []));
  const offered = new Set([...sources].flat().filter(isForeign));
  if (2 * brought.size > offered.size) return version;
  return changed(version, (line) => (brought.has(line) ? { text: line.text, since } : line));
}

/** The same object if no line differs, since versions are told apart by identity. */
function changed(version: Version, change: (line: Line, index: number) => Line): Version {
  const lines = version.map(change);
  return lines.every((line, index) => line === version[index]) ? version : lines;
}
