// What a restore has to write for one container, given what the home already has of it. The files are staged here.
import { utimesSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import {
  blobPath,
  hexOf,
  originalOf,
  type BundleOptions,
  type StoredContainer,
  type StoredFile,
  type StoredStream,
} from '../../archive/manifest.js';
import type { Store } from '../../archive/store.js';
import { FileError } from '../../base/diagnostics.js';
import { extentOf, InputFile, withoutBom } from '../../base/input-file.js';
import { asObject, tryParse } from '../../base/json.js';
import { OutputFile } from '../../base/output-file.js';
import { entryAt, spellingsHere } from '../../base/paths.js';
import { credibleTime } from '../../base/time.js';
import { isLater } from '../../catalog/choose-copy.js';
import { relate, standsFor, valuesAt, valuesOf, type Relation } from '../../catalog/same-lines.js';
import { fileExtends, nativeLines, storedState } from '../../catalog/stored-lane.js';
import { backupPath, containerAt, journalPath } from '../../kimi/home/container.js';
import { filesOnDisk } from '../../kimi/home/file-listing.js';
import { asKimiSpells, hasWrongHomedirs, inHome, placedState, stateText } from '../../kimi/home/placement.js';
import { readState, STATE_FILE } from '../../kimi/home/state-file.js';
import type { SourceLine } from '../../kimi/lines/journal.js';
import { realPathOf } from '../../kimi/redaction/files.js';
import { isRedactionOf } from '../../kimi/redaction/redaction-of.js';
import { bindJournal, withoutBindings } from '../../kimi/repair/binding.js';
import { isOverwritten } from '../../kimi/side-files.js';
import { stateCwd, stateUpdatedAt } from '../../kimi/state.js';
import type { RedactOptions } from '../../redact/known.js';
import type { StagedFile } from '../replacer.js';
import { RealText } from './real-text.js';

export interface RestoreTask extends BundleOptions, RedactOptions {
  store: Store;
  container: StoredContainer;
  home: string;
  /** The container's place, relative to the home. */
  folder: string;
  /** The project's folder, where that is not the one that the bundle records. */
  movedTo?: string;
  staging: string;
}

export interface PlannedFile extends StagedFile {
  /** Whether something else is in its place. */
  replaces: boolean;
  /** Secrets that stand in it as markers. */
  markers: number;
}

export interface RestorePlan {
  container: StoredContainer;
  folder: string;
  cwd?: string;
  movedTo?: string;
  /** Whether the state names other paths than the bundle's does. */
  isStatePlaced: boolean;
  /** Whether the bundle's journals have all that the home's have, and more. */
  isBehind: boolean;
  /** The state comes last, so that Kimi lists no session that is only half there. */
  writes: PlannedFile[];
  identical: number;
  ahead: number;
}

/** A file as the bundle has it. */
interface Item {
  path: string;
  /** How the home's file stands to it. Asked only if the home has a regular file there. */
  relation: (target: string) => Relation;
  /** For a journal: the same, without the lines that tie it to a project, which a move adds. */
  relationInAnyProject?: (target: string) => Relation;
  content: (real: RealText) => Iterable<Uint8Array | string>;
  /** What the content must come to, where the bundle can tell. */
  exact?: { sha256: string; from: string };
  isPlaced?: boolean;
}

const MOST_BLANK_LINES = 2 ** 24;

export function planRestore(task: RestoreTask): RestorePlan {
  const { container, home, folder, movedTo } = task;
  const dir = inHome(home, folder);
  const all = itemsOf(task, dir);
  const spell = spellingsHere(all.map(({ path }) => path));
  const items = all.map((item) => {
    const path = spell(item.path);
    const target = inHome(home, `${folder}/${path}`);
    const stats = entryAt(target);
    return { ...item, path, relationToHome: stats && (stats.isFile() ? item.relation(target) : 'diverged') };
  });

  // Kimi keeps replacing its state, plans and tasks. Those of a home that has gone on are later, and no conflict.
  const journals = items.filter(({ path }) =>
    container.streams.some(({ agentId }) => spell(journalPath(agentId)) === path),
  );
  const state = readState(dir).value;
  const hasAll = journals.every(({ relationToHome }) => relationToHome !== 'shorter' && relationToHome !== 'diverged');
  const isNotBehind = !isLater(container.updatedAt, stateUpdatedAt(state));
  const hasGoneOn =
    hasAll &&
    state !== undefined &&
    (isNotBehind || journals.some(({ relationToHome }) => relationToHome === 'longer'));

  const cwd = movedTo ?? (isRedactionOf(container.cwd, stateCwd(state)) ? stateCwd(state) : container.cwd);
  const isStatePlaced = items.some(({ isPlaced }) => isPlaced);
  const isBehind = isHomeBehind(dir, journals);
  const plan: RestorePlan = {
    container,
    folder,
    cwd,
    movedTo,
    isStatePlaced,
    isBehind,
    writes: [],
    identical: 0,
    ahead: 0,
  };
  const real = new RealText(dir, task.verbatim ? undefined : task);
  for (const item of items) {
    const { path, relationToHome } = item;
    if (relationToHome === 'same') plan.identical++;
    else if (relationToHome === 'longer' || (relationToHome && hasGoneOn && isOverwritten(path))) plan.ahead++;
    else {
      const { sha256, ...staged } = stage(item, real, task);
      const target = join(dir, path);
      // With its secrets back in, it may be the home's file after all.
      if (relationToHome && entryAt(target)?.isFile() && extentOf(target).sha256 === sha256) plan.identical++;
      else plan.writes.push({ path, replaces: relationToHome !== undefined, ...staged });
    }
  }
  // The journals of a moved session must name its new project.
  for (const { path, staged } of movedTo === undefined ? [] : plan.writes)
    if (journals.some((journal) => journal.path === path)) bindJournal(staged, basename(dirname(dir)));
  // Kimi, and whoever tidies up by age, go by a file's time.
  const lastActive = credibleTime(Math.max(container.lastWritten ?? 0, container.updatedAt ?? 0));
  for (const { staged } of lastActive ? plan.writes : []) utimesSync(staged, new Date(), new Date(lastActive ?? 0));
  return plan;
}

function isHomeBehind(dir: string, journals: readonly (Item & { relationToHome?: Relation })[]): boolean {
  const relations = journals.map(({ path, relationToHome = 'shorter', relationInAnyProject }) => {
    const target = join(dir, path);
    const isCompared = relationToHome !== 'same' && relationToHome !== 'shorter' && entryAt(target)?.isFile();
    return (isCompared && relationInAnyProject?.(target)) || relationToHome;
  });
  if (!relations.includes('shorter') || relations.includes('longer') || relations.includes('diverged')) return false;
  const lanes = entryAt(dir) ? (containerAt(dir, [])?.lanes ?? []) : [];
  return lanes.every(({ agentId }) => journals.some(({ path }) => path === journalPath(agentId)));
}

function stage(
  item: Item,
  real: RealText,
  { staging, store }: RestoreTask,
): { staged: string; markers: number; sha256: string } {
  using file = new OutputFile(staging);
  const before = real.markersLeft;
  for (const chunk of item.content(real)) file.write(chunk);
  const { sha256 } = file.end();
  if (item.exact && sha256 !== item.exact.sha256)
    throw new FileError(store.locate(item.exact.from), `does not give back ${item.path} as it was exported`);
  file.keep();
  return { staged: file.path, sha256, markers: real.markersLeft - before };
}

function itemsOf(task: RestoreTask, dir: string): Item[] {
  const { store, container } = task;
  const statePath = container.state?.path ?? STATE_FILE;
  const items = new Map<string, Item>();
  const lanes = [
    ...container.superseded.flatMap((stream) => (stream.backup ? { stream, path: backupPath(stream.agentId) } : [])),
    ...container.streams.map((stream) => ({ stream, path: journalPath(stream.agentId) })),
  ];
  for (const { stream, path } of lanes) items.set(path, journalItem(task, stream, path, join(dir, path)));
  for (const file of container.files) {
    const { blob } = file;
    const path = realPathOf(file.path, () => filesOnDisk(dir).startingWith(''));
    store.requireIntact(blobPath(blob), hexOf(blob));
    const { relation: byLines, relationInAnyProject } = items.get(path) ?? {};
    items.set(path, {
      path,
      relationInAnyProject,
      relation(target) {
        const relation = relateBytes(target, store, [file, { ...file, original: undefined }]);
        // A torn end, which Kimi has since cut off, does not make a longer journal another one.
        return relation === 'diverged' && byLines?.(target) === 'longer' ? 'longer' : relation;
      },
      content: (real) => real.inFile(store.blobChunks(blob), path.endsWith('.json')),
    });
  }
  const state = items.get(statePath) ?? stateItem(task, dir);
  items.delete(statePath);
  return [...items.values(), ...(state ? [inItsPlace(state, task, dir)] : [])];
}

/** The state with the paths that Kimi needs here. That of a verbatim bundle changes only if its project has moved. */
function inItsPlace(state: Item, { home, folder, movedTo, verbatim }: RestoreTask, dir: string): Item {
  if (verbatim && movedTo === undefined) return state;
  const chunks = Array.from(state.content(new RealText(dir, undefined)), (chunk) => Buffer.from(chunk));
  const value = asObject(tryParse(withoutBom(Buffer.concat(chunks)).toString()));
  if (!value || (movedTo === undefined && !hasWrongHomedirs(value, dir))) return state;
  const placed = placedState(value, asKimiSpells(home, folder), movedTo);
  return {
    path: state.path,
    isPlaced: true,
    relation: (target) => (isRedactionOf(placed, readState(dir).value) ? 'same' : state.relation(target)),
    content: (real) => real.inFile([Buffer.from(stateText(placed))], true),
  };
}

function relateBytes(target: string, store: Store, versions: readonly StoredFile[]): Relation {
  using file = new InputFile(target);
  const sizes = versions
    .filter((version) => fileExtends(file, store, version))
    .map((version) => originalOf(version).size);
  return sizes.includes(file.size) ? 'same' : sizes.length > 0 ? 'longer' : 'diverged';
}

function stateItem(task: RestoreTask, dir: string): Item | undefined {
  const { store, container } = task;
  const state = storedState(store, { ...container, state: container.state?.sound ? container.state : undefined }, task);
  if (!state?.bytes) return undefined;
  const { path, bytes, value } = state;
  return {
    path,
    relation: () => (isRedactionOf(value, readState(dir).value) ? 'same' : 'diverged'),
    content: (real) => real.inFile([bytes], true),
  };
}

function journalItem(task: RestoreTask, stream: StoredStream, path: string, target: string): Item {
  const { store, profile, verbatim } = task;
  const isBackup = path !== journalPath(stream.agentId);
  const lines = (): Generator<SourceLine> => (store.requireWhole(stream), nativeLines(store, stream, profile));
  return {
    path,
    relation() {
      using file = new InputFile(target);
      const relation = relate(valuesOf(file), lines(), (native, kept) => standsFor(kept, native));
      // Kimi saves a backup only once, and the home's own is no worse than ours.
      if (isBackup) return relation === 'same' ? 'same' : 'longer';
      return relation === 'same' && verbatim && extentOf(target).sha256 !== stream.journal.sha256 ? 'longer' : relation;
    },
    relationInAnyProject: () =>
      relate(withoutBindings(valuesAt(target)), withoutBindings(lines()), (native, kept) => standsFor(kept, native)),
    *content(real): Generator<Uint8Array | string> {
      let next = 1;
      for (const line of real.inJournal(lines(), target)) {
        // Blank lines come back, because Kimi's undo records count lines.
        if (line.number - next > MOST_BLANK_LINES)
          throw new FileError(store.locate(stream.path), 'has an impossible line number');
        yield '\n'.repeat(line.number - next);
        yield* line.overflow?.() ?? [line.bytes];
        yield '\n';
        next = line.number + 1;
      }
    },
    exact: verbatim && !isBackup ? { sha256: stream.journal.sha256, from: stream.path } : undefined,
  };
}
