// Rebuilds containers under a Kimi home.
import { appendFileSync, closeSync, constants, fstatSync, mkdtempSync, openSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sum, total } from '../base/collections.js';
import {
  causeOf,
  countSeverity,
  diagnostic,
  FileError,
  fromError,
  plural,
  UsageError,
  type Diagnostic,
} from '../base/diagnostics.js';
import { extentOf, InputFile, type Extent } from '../base/input-file.js';
import { asObject, tryParse } from '../base/json.js';
import { makeDir, OutputFile } from '../base/output-file.js';
import { contains, entryAt, inside, isPlainName, realPath } from '../base/paths.js';
import { journalPath, MAIN, workDirKeyOf } from '../kimi/container.js';
import { defaultHome, INDEX_FILE, indexRow, readIndex } from '../kimi/home.js';
import { Selection, type SelectionOptions } from '../kimi/selection.js';
import { STATE_FILE } from '../kimi/state.js';
import { isWriteFailure } from './convert.js';
import { readManifest } from './manifest-file.js';
import { blobPath, hexOf, type BundleOptions, type StoredContainer, type StoredStream } from './manifest.js';
import { selectStored } from './select.js';
import { Store } from './store.js';
import { nativeLines, storedContext } from './stored-lane.js';
import { goBack, type SupersededOption } from './superseded.js';

export interface RestoreOptions extends SelectionOptions, SupersededOption {
  bundle: string;
  /** The Kimi home to restore into. It is made if it does not exist. */
  output: string;
  /** Overwrite files that differ. */
  force?: boolean;
}

export interface RestoredSession {
  id: string;
  dir: string;
  written: number;
  /** Files that were already there, with the same content. */
  identical: number;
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

const MOST_BLANK_LINES = 2 ** 24;

/** A session with a file that would be overwritten, or that the bundle cannot give, is not restored at all. */
export function restoreBundle(options: RestoreOptions): RestoreReport {
  const [root, home] = [realPath(options.bundle), realPath(options.output)];
  const manifest = readManifest(root);
  const containers = goBack(selectStored(manifest, new Selection(options)), options.superseded);
  if (containers.length === 0)
    throw new UsageError(
      manifest.containers.size > 0 ? 'no session matches the selection' : `${root} holds no sessions`,
    );
  if (contains(root, home)) throw new UsageError(`the target ${home} is inside the bundle; choose a Kimi home`);

  let staging: string;
  try {
    makeDir(home);
    staging = mkdtempSync(join(home, '.kimi-asr-restore-'));
  } catch (error) {
    throw new UsageError(`cannot write to ${home}: ${causeOf(error)}`);
  }
  const diagnostics: Diagnostic[] = [];
  const sessions: RestoredSession[] = [];
  const indexed = new Map(
    readIndex(home, []).map(({ sessionId, bytes }) => [sessionId, asObject(tryParse(bytes.toString()))?.sessionDir]),
  );
  try {
    for (const container of containers) {
      try {
        const folder = folderOf(container, root);
        const files = stageFiles(new Store(root), container, manifest.options, staging).map((file) => ({
          ...file,
          target: inside(home, `${folder}/${file.path}`),
        }));
        const written = putInPlace(files, options.force === true, diagnostics);
        if (written === undefined) continue;
        const dir = inside(home, folder);
        sessions.push({
          id: container.id,
          dir,
          written,
          identical: files.length - written,
          ...account(container, manifest.options, home),
        });
        if (indexed.get(container.id) !== dir)
          appendRow(join(home, INDEX_FILE), indexRow(container.id, dir, container.cwd));
        diagnostics.push(...flawsOf(container, dir));
        if (container.superseded.length > 0 && options.superseded === undefined)
          diagnostics.push(
            diagnostic('superseded', dir, 'has an earlier version in the bundle, which --superseded 1 restores'),
          );
      } catch (error) {
        const failure = isWriteFailure(error)
          ? fromError('unwritable', home, error)
          : fromError('bundle-damaged', root, error);
        diagnostics.push({ ...failure, message: `${failure.message} (session ${container.id})` });
      }
    }
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return { home, sessions, errors: countSeverity(diagnostics, 'error'), diagnostics };
}

function folderOf({ id, workDirKey, cwd }: StoredContainer, root: string): string {
  const key = workDirKey ?? workDirKeyOf(cwd ?? '');
  if (!isPlainName(id) || !isPlainName(key))
    throw new FileError(root, `the session ID or folder ${JSON.stringify(`${key}/${id}`)} is not a plain name`);
  return `sessions/${key}/${id}`;
}

interface StagedFile extends Extent {
  /** Relative to the container. */
  path: string;
  staged: string;
}

function stageFiles(store: Store, container: StoredContainer, options: BundleOptions, staging: string): StagedFile[] {
  const files = new Map<string, StagedFile>();
  const stage = (
    path: string,
    chunks: Iterable<Uint8Array | string>,
    expected?: { sha256: string; from: string },
  ): void => {
    using file = new OutputFile(staging);
    for (const chunk of chunks) file.write(chunk);
    const extent = file.end();
    if (expected && extent.sha256 !== expected.sha256)
      throw new FileError(store.locate(expected.from), `does not give back ${path} as it was exported`);
    file.keep();
    files.set(path, { path, staged: file.path, ...extent });
  };
  for (const { path, blob } of container.files)
    stage(path, store.blobChunks(blob), { sha256: hexOf(blob), from: blobPath(blob) });
  for (const stream of container.streams) {
    const path = journalPath(stream.agentId);
    if (files.has(path)) continue;
    store.requireIntact(stream.path, stream.sha256);
    for (const blob of stream.blobs) store.requireIntact(blobPath(blob), hexOf(blob));
    stage(
      path,
      journalOf(store, stream, options),
      options.verbatim ? { sha256: stream.journal.sha256, from: stream.path } : undefined,
    );
  }
  const statePath = container.state?.path ?? STATE_FILE;
  const main = container.streams.find(({ agentId }) => agentId === MAIN) ?? container.streams[0];
  const state = files.has(statePath) || !main ? undefined : storedContext(store, container, main, options).state;
  if (state) stage(statePath, [JSON.stringify(state)]);
  return [...files.values()];
}

function* journalOf(store: Store, stream: StoredStream, { profile }: BundleOptions): Generator<Uint8Array | string> {
  let next = 1;
  for (const { number, bytes, overflow } of nativeLines(store, stream, profile)) {
    // Blank lines come back, because Kimi's undo records count lines.
    if (number - next > MOST_BLANK_LINES)
      throw new FileError(store.locate(stream.path), 'has an impossible line number');
    yield '\n'.repeat(number - next);
    yield* overflow?.() ?? [bytes];
    yield '\n';
    next = number + 1;
  }
}

/** The number of files written; nothing if one is in the way. */
function putInPlace(
  files: (StagedFile & { target: string })[],
  force: boolean,
  diagnostics: Diagnostic[],
): number | undefined {
  const needed = files.filter(({ target, sha256 }) => !entryAt(target)?.isFile() || extentOf(target).sha256 !== sha256);
  const inTheWay = force ? [] : needed.filter(({ target }) => entryAt(target));
  for (const { target } of inTheWay) {
    diagnostics.push(
      diagnostic(
        'restore-conflict',
        target,
        'exists and differs, so its session is not restored; --force overwrites it',
      ),
    );
  }
  if (inTheWay.length > 0) return undefined;
  for (const { staged, target } of needed) {
    makeDir(dirname(target));
    renameSync(staged, target);
  }
  return needed.length;
}

function appendRow(path: string, row: string): void {
  const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_WRONLY } = constants;
  if (entryAt(path)?.isFile() === false)
    throw new FileError(path, 'is not a regular file, so the session was not added to it');
  const fd = openSync(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0o600);
  try {
    using index = new InputFile(path);
    appendFileSync(fd, `${index.committedSize() < fstatSync(fd).size ? '\n' : ''}${row}\n`);
  } finally {
    closeSync(fd);
  }
}

function account(
  container: StoredContainer,
  { verbatim }: BundleOptions,
  home: string,
): Pick<RestoredSession, 'exact' | 'redactions' | 'leftOut' | 'resume'> {
  const { streams, files, cwd, id } = container;
  const [signatures, tail] = [
    sum(streams, (stream) => stream.signatures),
    sum(streams, (stream) => stream.uncommittedBytes),
  ];
  const leftOut = [
    ...(signatures > 0 ? [plural(signatures, 'provider signature')] : []),
    ...(tail > 0 ? [`${plural(tail, 'uncommitted byte')} at the end of a journal`] : []),
    'logs, file history and other working files',
  ];
  const command = [
    ...(home === realPath(defaultHome()) ? [] : [`KIMI_CODE_HOME=${quote(home)}`]),
    'kimi',
    '--session',
    quote(id),
  ].join(' ');
  return {
    exact: verbatim && container.fingerprint !== undefined,
    redactions:
      sum(streams, ({ secrets }) => total(secrets)) + sum(files, ({ redacted }) => total(redacted?.secrets ?? {})),
    leftOut: verbatim ? [] : leftOut,
    resume: cwd === undefined ? command : `cd ${quote(cwd)} && ${command}`,
  };
}

/** A path from a journal must stay text when the command is pasted into a shell. */
const quote = (word: string): string => (/^[\w./:@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** Damage comes back as it was, and Kimi will meet it. */
function flawsOf({ streams, state }: StoredContainer, dir: string): Diagnostic[] {
  const flaws = streams.flatMap(({ agentId, gaps }) => {
    const message = `has ${plural(gaps, 'damaged line')}, as the original had; Kimi may drop all that follows the first when it resumes`;
    return gaps > 0 ? [diagnostic('damage', join(dir, journalPath(agentId)), message)] : [];
  });
  if (state?.sound === false)
    flaws.push(
      diagnostic(
        'damage',
        join(dir, state.path),
        'is not valid JSON, as in the original; Kimi may not resume the session',
      ),
    );
  return flaws;
}
