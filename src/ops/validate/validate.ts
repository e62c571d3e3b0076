// Validates streams, folders of streams and bundles.
import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { SessionEntry } from '../../archive/manifest-file.js';
import { blobPath, blobsOf, factBlobsOf, hexOf, pathsOf, type Manifest } from '../../archive/manifest.js';
import { lossesIn } from '../../archive/merge-entries.js';
import { readOneVersion, type Attempt } from '../../archive/one-version.js';
import { isBundle } from '../../archive/parts.js';
import { Snapshot } from '../../archive/snapshot.js';
import { readRemovable } from '../../archive/staging.js';
import { Store } from '../../archive/store.js';
import { BUNDLE_MANIFEST, KIMI, type BlobRef } from '../../asr/model.js';
import { namespaceOf, parseSessionRef } from '../../asr/reference.js';
import { Findings } from '../../asr/validate/findings.js';
import type { StreamFacts } from '../../asr/validate/registry.js';
import { sum } from '../../base/collections.js';
import { causeOf, diagnostic, errorCode, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { entryAt, listDir, realPath, walk } from '../../base/paths.js';
import { runAll, type RunOptions } from '../../base/pool.js';
import type { default as validateFile, FileResult, FileValidation, ValidateTask } from './validate-file.js';

const STREAM_NAME = /\.jsonl(?:\.gz)?$/;

export interface ValidationReport {
  files: FileValidation[];
  summary: { valid: boolean; files: number; invalid: number; errors: number; warnings: number };
}

/** Checks form and consistency, offline. It cannot show that a stream is faithful; `verifyBundle` does. */
export const validatePaths = (paths: readonly string[], options: RunOptions = {}): Promise<ValidationReport> =>
  readOneVersion(
    (attempt) => validate(paths, attempt, options),
    ({ summary }) => summary.errors + summary.warnings === 0,
  );

async function validate(paths: readonly string[], attempt: Attempt, options: RunOptions): Promise<ValidationReport> {
  const bundles: BundleCheck[] = [];
  const tasks: ValidateTask[] = [];
  const unreadable: Diagnostic[] = [];
  const visit = (path: string, named: boolean): void => {
    try {
      const stats = statSync(path);
      if (named && basename(path) === BUNDLE_MANIFEST) bundles.push(new BundleCheck(dirname(path), attempt));
      else if (!stats.isDirectory())
        tasks.push({ file: entryAt(path)?.isSymbolicLink() ? realPath(path) : path, size: stats.size });
      else if (isBundle(path)) bundles.push(new BundleCheck(path, attempt));
      else {
        for (const entry of listDir(path)) {
          if (entry.isDirectory() || (entry.isFile() && STREAM_NAME.test(entry.name)))
            visit(join(path, entry.name), false);
        }
      }
    } catch (error) {
      unreadable.push(
        diagnostic('unreadable', path, errorCode(error) === 'ENOENT' ? 'does not exist' : causeOf(error)),
      );
    }
  };
  for (const path of paths) visit(path, true);
  if (tasks.length + bundles.length === 0)
    throw new UsageError('nothing to validate: found no .jsonl file and no bundle', unreadable);

  const results = new Map<ValidateTask, FileResult>();
  const all = [...bundles.flatMap((bundle) => bundle.tasks), ...tasks];
  const job = import.meta.resolve('./validate-file.js');
  await runAll<typeof validateFile>(job, all, { ...options, bytes: ({ size }) => size }, (result, task) =>
    results.set(task, result),
  );

  const files = [
    ...bundles.map((bundle) => bundle.finish(results)),
    ...all.flatMap((task) => results.get(task)?.validation ?? []),
    ...unreadable.map(({ file, message }) => {
      const findings = new Findings();
      findings.error('ASR-001', 'unreadable', null, '', message);
      return { file, ...findings.result() };
    }),
  ];
  const [errors, warnings] = [sum(files, (file) => file.errors), sum(files, (file) => file.warnings)];
  const invalid = files.filter(({ valid }) => !valid).length;
  return { files, summary: { valid: errors === 0, files: files.length, invalid, errors, warnings } };
}

/** The checks that belong to a bundle's manifest: its shape, its blobs, and the links between its streams. */
class BundleCheck {
  readonly tasks: ValidateTask[] = [];
  readonly #findings = new Findings();
  readonly #sessions: SessionEntry[] = [];
  readonly #manifest?: Manifest;
  readonly #snapshot?: Snapshot;
  /** Where each stream and blob of a session is read from. */
  readonly #stores = new Map<string, Store>();

  constructor(
    private readonly root: string,
    attempt: Attempt,
  ) {
    try {
      this.#snapshot = new Snapshot(root, attempt);
      const { sessions, manifest, faults } = this.#snapshot.parsed;
      this.#findings.faults(faults, null);
      [this.#sessions, this.#manifest] = [sessions, manifest];
      for (const container of manifest?.containers.values() ?? []) {
        const store = new Store(this.#snapshot.rootOf(container));
        for (const path of pathsOf(container)) this.#stores.set(path, store);
      }
    } catch (error) {
      this.#fail('unreadable', causeOf(error));
    }
    for (const entry of [...this.#sessions, ...this.#superseded()]) {
      try {
        const file = this.#storeOf(entry.path).locate(entry.path);
        this.tasks.push({ file, name: join(root, entry.path), size: entryAt(file)?.size ?? 0, entry });
      } catch (error) {
        this.#fail('unsafe-path', `${JSON.stringify(entry.path)}: ${causeOf(error)}`);
      }
    }
  }

  #storeOf(path: string): Store {
    return this.#stores.get(path) ?? new Store(this.root);
  }

  finish(results: ReadonlyMap<ValidateTask, FileResult>): FileValidation {
    const streams = this.tasks.flatMap((task) => {
      const facts = results.get(task)?.facts;
      return facts && task.entry ? [{ entry: task.entry, facts }] : [];
    });
    this.#checkBlobs(streams.flatMap(({ facts }) => facts.blobs));
    const current = new Set(this.#sessions);
    this.#checkLinks(streams.filter(({ entry }) => current.has(entry)));
    for (const { entry, facts } of streams)
      if (this.#manifest && facts.profile !== this.#manifest.options.profile)
        this.#fail('mixed-profiles', `${entry.path} is not in the bundle's profile`);
    for (const container of this.#manifest?.containers.values() ?? [])
      for (const { file, message } of lossesIn('', container)) this.#fail('stream-lost', `${file} ${message}`);
    this.#checkUnlisted();
    return { file: join(this.root, BUNDLE_MANIFEST), ...this.#findings.result() };
  }

  #fail(code: string, message: string): void {
    this.#findings.error('bundle', code, null, '', message);
  }

  #warn(code: string, message: string): void {
    this.#findings.warning(code, null, '', message, 'bundle');
  }

  #superseded(): SessionEntry[] {
    return [...(this.#manifest?.containers.values() ?? [])].flatMap(({ id, installation, superseded }) =>
      superseded.map(({ agentId, path, sha256, recordCount }) => ({
        agent: KIMI,
        namespace: namespaceOf(id, installation),
        sessionId: agentId,
        path,
        digest: { alg: 'sha256', value: sha256 },
        recordCount,
      })),
    );
  }

  #checkBlobs(inStreams: BlobRef[]): void {
    const containers = [...(this.#manifest?.containers.values() ?? [])];
    const inManifest = [
      ...containers.flatMap(({ files, supersededFiles }) => [...files, ...supersededFiles]),
      ...(this.#manifest ? factBlobsOf(this.#manifest) : []),
    ];
    const listed = new Set([...containers.flatMap(blobsOf), ...inManifest.map(({ blob }) => blob)]);
    const damaged = new Set<string>();
    for (const blob of new Set([...listed, ...inStreams.map((ref) => ref.blob)])) {
      const path = blobPath(blob);
      const damage = this.#storeOf(path).damageTo(path, hexOf(blob));
      if (damage) {
        if (!this.#stores.has(path)) this.#snapshot?.doubt();
        this.#fail(errorCode(damage) === 'ENOENT' ? 'blob-missing' : 'blob-damaged', `${path}: ${causeOf(damage)}`);
        damaged.add(blob);
      } else if (this.#manifest && !listed.has(blob))
        this.#fail('blob-unlisted', `${path} is named by a stream, but not by the manifest`);
    }
    for (const { blob, size } of [...inManifest, ...inStreams]) {
      if (!damaged.has(blob) && entryAt(this.#storeOf(blobPath(blob)).locate(blobPath(blob)))?.size !== size)
        this.#fail('blob-size', `${blobPath(blob)} is not ${size} bytes long`);
    }
  }

  #checkLinks(streams: { entry: SessionEntry; facts: StreamFacts }[]): void {
    const calls = new Map(
      streams.map(({ entry, facts }) => [`${entry.namespace}\n${entry.sessionId}`, facts.uniqueCalls]),
    );
    const rewritten = new Set(this.#superseded().map(({ namespace }) => namespace));
    for (const { entry, facts } of streams) {
      // A fork's source may be deleted or not selected, which ASR-044 allows.
      const parent = facts.parent?.kind === 'subagent' ? parseSessionRef(facts.parent.session) : undefined;
      if (!parent) continue;
      const parentCalls = calls.get(`${parent.namespace}\n${parent.agentId}`);
      const callId = facts.parent?.callId;
      if (!parentCalls) this.#warn('unresolved-parent', `the parent of ${entry.path} is not in the bundle`);
      else if (callId !== undefined && !parentCalls.includes(callId) && !rewritten.has(entry.namespace))
        this.#fail('broken-link', `${entry.path} names a starting call that its parent does not have`);
    }
  }

  #checkUnlisted(): void {
    if (this.#sessions.length === 0 && !this.#manifest) return;
    const listed = new Set(this.#sessions.map(({ path }) => path));
    const unlisted = streamFilesIn(this.root).filter((path) => !listed.has(path));
    if (unlisted.length === 0 || !this.#snapshot) return;
    // An export that is under way, or was cut short, accounts for its own files.
    const pending = new Set(readRemovable(this.root));
    if (this.#snapshot.isReplaced) return;
    for (const path of unlisted.filter((each) => !pending.has(each) && entryAt(join(this.root, each))))
      this.#warn('unlisted-stream', `${path} is not in the manifest`);
  }
}

function streamFilesIn(root: string): string[] {
  try {
    return Array.from(walk(root, 'sessions'), ({ path }) => path).filter((path) => STREAM_NAME.test(path));
  } catch (error) {
    // A bundle may have no sessions, and `forget` may just have removed a folder.
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return [];
    throw error;
  }
}
