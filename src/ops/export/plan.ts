// Which containers an export has to look at.
import { forgottenKey, type Manifest, type StoredContainer } from '../../archive/manifest.js';
import type { IsNeeded } from '../../archive/manifest-lines.js';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { STREAM_BUILD } from '../../base/version.js';
import type { Container } from '../../kimi/home/container.js';
import type { ExportOptions } from './options.js';
import { needsRecoding } from './recode.js';
import { isStale } from './refresh.js';
import type { RunFacts } from './report.js';
import { KnownUnchanged } from './unchanged.js';
import type { UpdateTask } from './update.js';

/** By its line of the manifest, whether a container may have to change. It may say yes in vain. */
export function namedOrStale(selected: readonly Container[], rules: readonly string[]): IsNeeded {
  const ids = new Set(selected.map(({ id }) => id));
  const upToDate = [`"rules":${JSON.stringify(rules)}`, `"build":"${STREAM_BUILD}"`];
  return (id, entry) =>
    ids.has(id) || entry.includes('"writtenBy":') || !upToDate.every((field) => entry.includes(field));
}

/** A forgotten session comes back only when it is asked for by name. */
export function withoutForgotten(
  selected: Container[],
  manifest: Manifest,
  { sessions = [], recall = true }: ExportOptions,
  diagnostics: Diagnostic[],
): Container[] {
  if (manifest.forgotten.length === 0 || (sessions.length > 0 && recall)) return selected;
  const forgotten = new Set(manifest.forgotten);
  return selected.filter(({ id, dir, zip }) => {
    if (!forgotten.has(forgottenKey(id))) return true;
    diagnostics.push(
      diagnostic('forgotten', zip ?? dir, 'was forgotten in this bundle; name it with --session to export it again'),
    );
    return false;
  });
}

type Pairing = Pick<UpdateTask, 'container' | 'earlier'>;

/** The containers that may have changed, and those of the bundle that a new version or rule makes stale. */
export function plan(
  wanted: Container[],
  manifest: Manifest,
  rules: string[],
  known: KnownUnchanged | undefined,
  run: RunFacts,
): Pairing[] {
  const others = new Map(manifest.containers);
  const isBehind = (held: StoredContainer): boolean =>
    isStale(held, rules) || needsRecoding(held, manifest.options.compress);
  const tasks = wanted.flatMap((container): Pairing[] => {
    const earlier = others.get(container.id);
    others.delete(container.id);
    if (!known?.has(container, earlier) || !earlier || container.otherCopies || isBehind(earlier))
      return [{ container, earlier }];
    run.unchanged += earlier.streams.length;
    return [];
  });
  return [...tasks, ...[...others.values()].filter((earlier) => isBehind(earlier)).map((earlier) => ({ earlier }))];
}
