// Rebuilds containers under a Kimi home: all are staged from one version of the bundle, and then put in place.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { BundleOptions, StoredContainer } from '../../archive/manifest.js';
import { readOneVersion } from '../../archive/one-version.js';
import { Snapshot } from '../../archive/snapshot.js';
import { Store } from '../../archive/store.js';
import { sum } from '../../base/collections.js';
import { causeOf, countSeverity, diagnostic, FileError, fromError, isWriteFailure, plural, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { makeDir, makeWorkDir } from '../../base/output-file.js';
import { contains, entryAt, inside, isPlainName, listDir, realPath } from '../../base/paths.js';
import { checkAborted } from '../../base/pool.js';
import { refuseOtherAsr } from '../../catalog/inputs.js';
import { selectStored } from '../../catalog/select-stored.js';
import { Selection, type SelectionOptions } from '../../catalog/selection.js';
import { earlierVersions, type SupersededOption } from '../../catalog/superseded.js';
import { journalPath, workDirKeyOf } from '../../kimi/home/container.js';
import { addIndexRow, defaultHome, indexedFolders } from '../../kimi/home/home-files.js';
import { Replacer } from './place.js';
import { planRestore, type RestorePlan } from './plan.js';

export interface RestoreOptions extends SelectionOptions, SupersededOption {
  bundle: string;
  /** The Kimi home to restore into. It is made if it does not exist. */
  output: string;
  /** Replace files that differ. What they held is kept beside the home's `sessions`. */
  force?: boolean;
  /** Stops the call while it prepares. Once it has begun to change the home, it goes on to the end. */
  signal?: AbortSignal;
  /** The person's own redaction rules, so that what they hid is not put over the real text either. */
  redact?: readonly string[];
}

export interface RestoredSession {
  id: string;
  dir: string;
  written: number;
  /** Files that were already there, with the same content or the text that was redacted from it. */
  identical: number;
  /** Files that were left alone, because the home's have more than the bundle's, or are later. */
  ahead: number;
  /** The folder that keeps the files that were replaced. */
  replacedIn: string | null;
  /** Whether every file is as it was, to the byte. Only a verbatim bundle can tell. */
  exact: boolean;
  /** Secrets that stand as markers in the restored files. */
  redactions: number;
  /** What the bundle did not hold, in words. */
  leftOut: string[];
  /** The shell command that resumes the session. */
  resume: string;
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

/** A session with a file that would be replaced, or that the bundle cannot give, is not restored at all. */
export async function restoreBundle(options: RestoreOptions): Promise<RestoreReport> {
  const [root, home] = [realPath(options.bundle), realPath(options.output)];
  if (contains(root, home)) throw new UsageError(`the target ${home} is inside the bundle; choose a Kimi home`);
  await refuseOtherAsr(root);
  let staging: string | undefined;
  try {
    const staged = await readOneVersion(
      (attempt) => stageAll(new Snapshot(root, attempt), home, options, () => (staging ??= openStaging(home))),
      ({ diagnostics }) => diagnostics.length === 0,
    );
    return placeAll(staged, home, options);
  } finally {
    if (staging !== undefined) rmSync(staging, { recursive: true, force: true });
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
  stagingDir: () => string,
): Promise<Staged> {
  const { root, manifest } = bundle;
  const containers = earlierVersions(selectStored(manifest, new Selection(options)), options.superseded);
  if (containers.length === 0)
    throw new UsageError(
      manifest.containers.size > 0 ? 'no session matches the selection' : `${root} holds no sessions`,
    );
  const staged: Staged = { options: manifest.options, plans: [], diagnostics: bundle.checkComplete() };
  const staging = stagingDir();
  const present = sessionFolders(home);
  for (const container of containers) {
    await checkAborted(options.signal);
    try {
      const store = new Store(bundle.rootOf(container.id));
      const folder = folderOf(container, present, root);
      staged.plans.push(
        planRestore({ ...manifest.options, redact: options.redact, store, container, home, folder, staging }),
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

/** The project folder of each session that the home has, by its ID. */
function sessionFolders(home: string): Map<string, string> {
  const foldersIn = (dir: string): string[] =>
    entryAt(dir)?.isDirectory() ? listDir(dir).flatMap((entry) => (entry.isDirectory() ? entry.name : [])) : [];
  const keys = foldersIn(join(home, 'sessions')).filter((key) => !key.startsWith('.'));
  return new Map(keys.flatMap((key) => foldersIn(join(home, 'sessions', key)).map((id) => [id, key] as const)));
}

/** A session that the home has under another project is that one, not a second. */
function folderOf({ id, workDirKey, cwd }: StoredContainer, present: Map<string, string>, root: string): string {
  const key = present.get(id) ?? workDirKey ?? workDirKeyOf(cwd ?? '');
  if (!isPlainName(id) || !isPlainName(key))
    throw new FileError(root, `the session ID or folder ${JSON.stringify(`${key}/${id}`)} is not a plain name`);
  return `sessions/${key}/${id}`;
}

function placeAll({ options, plans, diagnostics }: Staged, home: string, asked: RestoreOptions): RestoreReport {
  const sessions: RestoredSession[] = [];
  const indexed = indexedFolders(home);
  const replacer = new Replacer(home);
  for (const plan of plans) {
    const { container, folder, writes, identical, ahead } = plan;
    const conflicts = asked.force ? [] : writes.filter(({ replaces }) => replaces);
    for (const { path } of conflicts) {
      const message = 'exists and differs, so its session is not restored; --force replaces it, and keeps what it held';
      diagnostics.push(diagnostic('restore-conflict', join(home, folder, path), message));
    }
    if (conflicts.length > 0) continue;
    try {
      const dir = inside(home, folder);
      const replacedIn = replacer.place(folder, writes);
      const counts = { written: writes.length, identical, ahead };
      sessions.push({ id: container.id, dir, ...counts, replacedIn, ...account(plan, options, home) });
      if (replacedIn !== null)
        diagnostics.push(diagnostic('replaced', replacedIn, `keeps the files that were replaced in ${container.id}`));
      if (writes.length === 0 && indexed.has(container.id)) continue;
      if (indexed.get(container.id) !== dir) addIndexRow(home, container.id, dir, plan.cwd);
      diagnostics.push(...flawsOf(container, dir, asked));
    } catch (error) {
      const failure = fromError('unwritable', home, error);
      diagnostics.push({ ...failure, message: `${failure.message} (session ${container.id})` });
    }
  }
  return { home, sessions, errors: countSeverity(diagnostics, 'error'), diagnostics };
}

function account(
  { container, cwd, writes, ahead }: RestorePlan,
  { verbatim }: BundleOptions,
  home: string,
): Pick<RestoredSession, 'exact' | 'redactions' | 'leftOut' | 'resume'> {
  const { streams, id } = container;
  const written = streams.filter(({ agentId }) => writes.some(({ path }) => path === journalPath(agentId)));
  const signatures = sum(written, (stream) => stream.signatures);
  const tail = sum(written, (stream) => stream.uncommittedBytes);
  const leftOut = [
    ...(signatures > 0 ? [plural(signatures, 'provider signature')] : []),
    ...(tail > 0 ? [`${plural(tail, 'uncommitted byte')} at the end of a journal`] : []),
    'logs and other working files',
  ];
  const command = [
    ...(home === realPath(defaultHome()) ? [] : [`KIMI_CODE_HOME=${quote(home)}`]),
    'kimi',
    '--session',
    quote(id),
  ].join(' ');
  return {
    exact: verbatim && container.fingerprint !== undefined && ahead === 0,
    redactions: sum(writes, ({ markers }) => markers),
    leftOut: verbatim || writes.length === 0 ? [] : leftOut,
    resume: cwd === undefined ? command : `cd ${quote(cwd)} && ${command}`,
  };
}

/** A path from a journal must stay text when the command is pasted into a shell. */
const quote = (word: string): string => (/^[\w./:@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** Damage comes back as it was, and Kimi will meet it. */
function flawsOf({ streams, state, superseded }: StoredContainer, dir: string, asked: RestoreOptions): Diagnostic[] {
  const flaws = streams.flatMap(({ agentId, gaps }) => {
    const message = `has ${plural(gaps, 'damaged line')}, as the original had; Kimi may drop all that follows the first when it resumes`;
    return gaps > 0 ? [diagnostic('damage', join(dir, journalPath(agentId)), message)] : [];
  });
  if (state?.sound === false) {
    const message = 'is not valid JSON, as in the original; Kimi may not resume the session';
    flaws.push(diagnostic('damage', join(dir, state.path), message));
  }
  if (superseded.length > 0 && asked.superseded === undefined)
    flaws.push(diagnostic('superseded', dir, 'has an earlier version in the bundle, which --superseded 1 restores'));
  return flaws;
}
