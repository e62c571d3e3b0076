// Rebuilds containers under a Kimi home: all are staged from one version of the bundle, and then put in place.
import { join } from 'node:path';
import type { BundleOptions, StoredContainer } from '../../archive/manifest.js';
import { lossesIn } from '../../archive/merge-entries.js';
import { readOneVersion } from '../../archive/one-version.js';
import { Snapshot } from '../../archive/snapshot.js';
import { Store } from '../../archive/store.js';
import { groupBy } from '../../base/collections.js';
import {
  causeOf,
  countSeverity,
  diagnostic,
  FileError,
  fromError,
  isWriteFailure,
  UsageError,
  type Diagnostic,
} from '../../base/diagnostics.js';
import { makeDir, makeWorkDir } from '../../base/output-file.js';
import type { PathMap, PathMapper } from '../../base/path-map.js';
import { contains, isPlainName, leadsToFolder, listDir, realPath, spellingsHere } from '../../base/paths.js';
import { checkAborted } from '../../base/pool.js';
import { asAbsolutePath } from '../../base/recorded-path.js';
import { remove } from '../../base/system.js';
import { qualifiedId, selectStored } from '../../catalog/bundle/stored-copy.js';
import { refuseOtherAsr } from '../../catalog/inputs.js';
import { Selection, type SelectionOptions } from '../../catalog/selection.js';
import { earlierVersions, type SupersededOption } from '../../catalog/superseded.js';
import { workDirKeyOf } from '../../kimi/home/container.js';
import { addIndexRow, lastRows, leadsTo } from '../../kimi/home/home-files.js';
import { asKimiSpells, folderFor, inHome, markChanged } from '../../kimi/home/placement.js';
import { readState } from '../../kimi/home/state-file.js';
import { isRedactionOf } from '../../kimi/redaction/redaction-of.js';
import { stateCwd } from '../../kimi/state.js';
import type { RedactOptions } from '../../redact/known.js';
import { MARKER_START } from '../../redact/marker.js';
import { moveSession, pathHider, projectMapper, staleBindings } from '../move.js';
import { Replacer } from '../replacer.js';
import { account, flawsOf, type RestoredSession } from './account.js';
import { planRestore, type RestorePlan } from './plan.js';

export interface RestoreOptions extends SelectionOptions, SupersededOption, RedactOptions {
  bundle: string;
  /** The Kimi home to restore into. It is made if it does not exist. */
  output: string;
  /** Replace files that differ. What they held is kept beside the home's `sessions`. */
  force?: boolean;
  /** Where projects are now. Their sessions go where Kimi looks for them there, also those that the home has. */
  map?: PathMap;
  /** Stops the call while it prepares. Once it has begun to change the home, it goes on to the end. */
  signal?: AbortSignal;
}

export interface RestoreReport {
  home: string;
  sessions: RestoredSession[];
  errors: number;
  diagnostics: Diagnostic[];
}

const STAGING_PREFIX = '.kimi-asr-restore-';

interface Staged {
  options: BundleOptions;
  plans: RestorePlan[];
  diagnostics: Diagnostic[];
}

/**
 * A session with a file that would be replaced, or that the bundle cannot give, is not restored at all.
 * With `bringsForward`, one of which the home has only the beginning is.
 */
export async function restoreBundle(options: RestoreOptions, { bringsForward = false } = {}): Promise<RestoreReport> {
  const [root, home] = [realPath(options.bundle), realPath(options.output)];
  if (contains(root, home)) throw new UsageError(`the target ${home} is inside the archive; choose a Kimi home`);
  const mapper = projectMapper(options.map);
  await refuseOtherAsr(root);
  let staging: string | undefined;
  try {
    const staged = await readOneVersion(
      (attempt) => stageAll(new Snapshot(root, attempt), home, options, mapper, () => (staging ??= openStaging(home))),
      ({ diagnostics }) => countSeverity(diagnostics, 'error') === 0,
    );
    return placeAll(staged, home, options, bringsForward);
  } finally {
    if (staging !== undefined) remove(staging, { recursive: true, force: true });
  }
}

function openStaging(home: string): string {
  try {
    makeDir(home);
    return makeWorkDir(STAGING_PREFIX, home);
  } catch (error) {
    throw new UsageError(`cannot write to ${home}: ${causeOf(error)}`);
  }
}

async function stageAll(
  bundle: Snapshot,
  home: string,
  options: RestoreOptions,
  mapper: PathMapper,
  stagingDir: () => string,
): Promise<Staged> {
  const { root, manifest } = bundle;
  const containers = earlierVersions(
    selectStored(manifest.containers.values(), new Selection(options)),
    options.superseded,
  );
  if (containers.length === 0)
    throw new UsageError(
      manifest.containers.size > 0 ? 'no session matches the selection' : `${root} holds no sessions`,
    );
  const staged: Staged = { options: manifest.options, plans: [], diagnostics: bundle.checkComplete() };
  const staging = stagingDir();
  const present = sessionsIn(home);
  const spell = spellingsHere(Array.from(manifest.containers.values(), ({ id }) => id));
  for (const [container, ...others] of groupBy(containers, ({ id }) => id).values()) {
    await checkAborted(options.signal);
    if (!container) continue;
    if (others.length > 0) {
      const message = `has session ${container.id} from several machines, and a home has room for one; name ${[container, ...others].map(qualifiedId).join(' or ')} with --session`;
      staged.diagnostics.push(diagnostic('restore-conflict', root, message));
      continue;
    }
    try {
      staged.diagnostics.push(...lossesIn(root, container));
      const store = new Store(bundle.rootOf(container));
      const here = { ...container, id: spell(container.id) };
      const place = placeOf(here, present.get(here.id), mapper, root);
      if (here.id !== container.id)
        staged.diagnostics.push(
          diagnostic(
            'renamed',
            join(home, place.folder),
            `is session ${container.id}, whose name this system cannot hold`,
          ),
        );
      staged.plans.push(
        planRestore({
          ...manifest.options,
          redact: options.redact,
          notSecret: options.notSecret,
          store,
          container: here,
          home,
          ...place,
          staging,
        }),
      );
    } catch (error) {
      const failure = isWriteFailure(error)
        ? fromError('unwritable', home, error)
        : fromError('bundle-damaged', root, error);
      staged.diagnostics.push({ ...failure, message: `${failure.message} (session ${container.id})` });
    }
  }
  return staged;
}

/** A session that the home has. */
interface Present {
  key: string;
  cwd: () => string | undefined;
}

function sessionsIn(home: string): Map<string, Present> {
  const foldersIn = (dir: string): string[] =>
    leadsToFolder(dir)
      ? listDir(dir).flatMap((entry) =>
          entry.isDirectory() || (entry.name.startsWith('wd_') && leadsToFolder(join(dir, entry.name)))
            ? entry.name
            : [],
        )
      : [];
  const rows = lastRows(home);
  const sessions = new Map<string, Present>();
  for (const key of foldersIn(join(home, 'sessions')).filter((name) => !name.startsWith('.')))
    for (const id of foldersIn(join(home, 'sessions', key))) {
      const cwd = (): string | undefined =>
        stateCwd(readState(join(home, 'sessions', key, id)).value) ?? asAbsolutePath(rows.get(id)?.workDir);
      sessions.set(id, { key, cwd });
    }
  return sessions;
}

/** A session that the home has under another project is that one, not a second, and it stays with that project. */
function placeOf(
  { id, workDirKey, cwd }: StoredContainer,
  present: Present | undefined,
  mapper: PathMapper,
  root: string,
): Pick<RestorePlan, 'folder' | 'movedTo'> {
  const now = present?.cwd();
  // The bundle may have only a redacted form of the folder that the home knows.
  const projects = now !== undefined && isRedactionOf(cwd, now) ? [now, cwd] : [cwd, now];
  const isUsable = (path?: string): boolean => !!path && (now === undefined || !path.includes(MARKER_START));
  const mapped = projects.map((project) => project && mapper(project)).find(isUsable);
  const hasMoved = now !== undefined && workDirKeyOf(now) === present?.key && !isRedactionOf(cwd ?? now, now);
  const movedTo = mapped ?? (hasMoved ? now : undefined);
  const key = present?.key ?? (movedTo === undefined ? workDirKey : undefined) ?? workDirKeyOf(movedTo ?? cwd ?? '');
  if (!isPlainName(id) || !isPlainName(key))
    throw new FileError(root, `the session ID or folder ${JSON.stringify(`${key}/${id}`)} is not a plain name`);
  return { folder: `sessions/${key}/${id}`, movedTo };
}

/** Whether the session is still where its project was, or its state or a journal still names that place. */
function isYetToMove({ container, folder }: RestorePlan, movedTo: string, home: string): boolean {
  const dir = inHome(home, folder);
  const stated = stateCwd(readState(dir).value) ?? movedTo;
  return folder !== folderFor(movedTo, container.id) || stated !== movedTo || staleBindings(dir).length > 0;
}

function placeAll(
  { options, plans, diagnostics }: Staged,
  home: string,
  asked: RestoreOptions,
  bringsForward: boolean,
): RestoreReport {
  const sessions: RestoredSession[] = [];
  const rows = lastRows(home);
  const replacer = new Replacer(home);
  const hide = options.verbatim ? (text: string): string => text : pathHider(asked);
  for (const plan of plans) {
    const { container, folder, writes, movedTo } = plan;
    const { id } = container;
    const conflicts = asked.force || (bringsForward && plan.isBehind) ? [] : writes.filter(({ replaces }) => replaces);
    for (const { path } of conflicts) {
      const message = 'exists and differs, so its session is not restored; --force replaces it, and keeps what it held';
      diagnostics.push(diagnostic('restore-conflict', join(home, folder, path), message));
    }
    if (conflicts.length > 0) continue;
    try {
      const replaced = replacer.place(folder, writes);
      const moved =
        movedTo !== undefined && isYetToMove(plan, movedTo, home)
          ? moveSession(home, folder, movedTo, replacer)
          : undefined;
      const dir = inHome(home, moved?.folder ?? folder);
      const replacedIn = replaced ?? moved?.keptIn ?? null;
      sessions.push(account(plan, options, { home, dir, replacedIn }, hide));
      if (replacedIn !== null)
        diagnostics.push(diagnostic('replaced', replacedIn, `keeps the files that were replaced in ${id}`));
      if (!moved && !leadsTo(rows.get(id), dir) && (writes.length > 0 || !rows.has(id)))
        addIndexRow(home, id, asKimiSpells(home, folder), plan.cwd);
      if (writes.length > 0) markChanged(home, id);
      if (writes.length > 0 || !rows.has(id)) diagnostics.push(...flawsOf(container, dir, asked));
    } catch (error) {
      const failure = fromError('unwritable', home, error);
      diagnostics.push({ ...failure, message: `${failure.message} (session ${id})` });
    }
  }
  return { home, sessions, errors: countSeverity(diagnostics, 'error'), diagnostics };
}
