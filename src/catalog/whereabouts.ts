// Where a session lies, and so how it is resumed from here.
import { kimiCommand } from '../agents/kimi.js';
import { sum } from '../base/collections.js';
import { pathMapper } from '../base/path-map.js';
import { bytesBelow, entryAt } from '../base/paths.js';
import type { Invocation } from '../base/shell-words.js';
import { homeOf } from '../kimi/home/container.js';
import { isDefaultHome } from '../kimi/home/placement.js';
import type { Known } from '../redact/known.js';
import { MARKER_START } from '../redact/marker.js';
import type { Catalog, CatalogOptions } from './catalog.js';
import type { SessionSource } from './reader.js';
import { textHider } from './safe-messages.js';
import { filesOf } from './session-files.js';

/** The sources that the caller named. There are none where the defaults and the settings chose them. */
export const namedSources = ({ from = [], ownHomes }: CatalogOptions): readonly string[] => (ownHomes ? [] : from);

/** Marks the sessions that only a bundle has. Of a bundle that is read by itself, nobody knows that. */
export function archiveMarker(
  catalog: Catalog,
  options: CatalogOptions,
): (source: SessionSource) => { onlyInArchive?: true } {
  const readsHomes = namedSources(options).length === 0 || catalog.copies.some(({ format }) => format === 'home');
  return ({ format, isAlsoInHome }) =>
    readsHomes && format === 'bundle' && !isAlsoInHome ? { onlyInArchive: true } : {};
}

/** What its files take where they lie. */
export const bytesOf = (source: SessionSource): number =>
  source.format === 'home'
    ? bytesBelow(source.dir)
    : sum(new Set(filesOf(source).map(({ file }) => file)), (file) => entryAt(file)?.size ?? 0);

/** Kimi's own command where that is enough. Otherwise it is ours, which restores, moves or converts the session first. */
export function resumeInvocation(
  source: SessionSource,
  project: string | null,
  options: CatalogOptions,
  known: Known,
): Invocation {
  const [hide, named] = [textHider(known), namedSources(options)];
  const home = source.format === 'home' && source.zip === undefined ? homeOf(source.dir) : undefined;
  const isInPlace = project !== null && !project.includes(MARKER_START) && !pathMapper(options.map)(project);
  if (home !== undefined && isInPlace && isDefaultHome(home)) return kimiCommand(source.nativeId, project);
  if (home !== undefined && isInPlace && named.length > 0) return kimiCommand(source.nativeId, project, hide(home));
  const flags = [
    ...named.flatMap((path) => ['--from', hide(path)]),
    ...(options.superseded === undefined ? [] : ['--superseded', String(options.superseded)]),
  ];
  const words = source.id.startsWith('-') ? [...flags, '--', source.id] : [source.id, ...flags];
  return { command: ['kimi-asr', 'resume', ...words], cwd: null };
}
