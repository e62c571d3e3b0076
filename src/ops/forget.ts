import { blobsOf, factBlobsOf, forgottenKey, streamsOf, type Manifest } from '../archive/manifest.js';
import { ownedFilesIn, sessionOfStream } from '../archive/strays.js';
import { BundleWriter } from '../archive/writer.js';
import { causeOf, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { realPath } from '../base/paths.js';
import { resolveId } from '../catalog/selection.js';
import { subjectOf } from './export/facts.js';

export interface ForgetReport {
  /** The full IDs. */
  forgotten: string[];
  /** Superseded ones included. */
  streams: number;
  blobs: number;
  diagnostics: Diagnostic[];
}

/**
 * Removes containers, with the blobs and facts that only they use. A later export leaves them out unless
 * it names them. Nothing is removed if one of the IDs is unknown.
 */
export async function forgetSessions(bundle: string, ids: readonly string[]): Promise<ForgetReport> {
  using writer = await BundleWriter.open(realPath(bundle));
  const { manifest } = writer;
  const forgotten = resolveAll(ids, writer);
  const removed = forgotten.flatMap((id) => manifest.containers.get(id) ?? []);
  const blobsBefore = countBlobs(manifest);
  try {
    writer.begin();
    remove(forgotten, manifest);
    writer.forgetting.push(...forgotten);
    writer.commit();
    writer.sweep();
  } catch (error) {
    throw new UsageError(`cannot write to ${writer.root}: ${causeOf(error)}`);
  }
  return {
    forgotten,
    streams: removed.flatMap(streamsOf).length,
    blobs: blobsBefore - countBlobs(manifest),
    diagnostics: writer.diagnostics,
  };
}

/** Asking again is no mistake: the first run may have been cut short. */
function resolveAll(ids: readonly string[], writer: BundleWriter): string[] {
  const { containers, unassigned, forgotten } = writer.manifest;
  const subjects = unassigned.flatMap((fact) => subjectOf(fact) ?? []);
  const onDisk = new Set(ownedFilesIn(writer.root).flatMap((path) => sessionOfStream(path) ?? []));
  const gone = [...writer.forgetting, ...onDisk, ...ids].filter((id) => forgotten.includes(forgottenKey(id)));
  const known = [...new Set([...containers.keys(), ...subjects, ...gone])];
  const suffix = `@${writer.manifest.options.installation ?? ''}`;
  const named = ids.map((wanted) => {
    // Beside other installations, `list` shows an ID with its own.
    const id = resolveId(known, wanted) ?? resolveId(known, wanted.replace(suffix, ''));
    if (id !== undefined) return id;
    throw new UsageError(`${writer.root} holds no session that matches ${JSON.stringify(wanted)}; nothing was removed`);
  });
  return known.filter((id) => named.includes(id));
}

function remove(ids: readonly string[], manifest: Manifest): void {
  for (const id of ids) manifest.containers.delete(id);
  const keys = new Set([...manifest.containers.values()].map(({ workDirKey }) => workDirKey));
  manifest.workspaces = manifest.workspaces.filter(
    (fact) => !('record' in fact) || Object.keys(fact.record).some((key) => keys.has(key)),
  );
  manifest.unassigned = manifest.unassigned.filter((fact) => !ids.some((id) => id === subjectOf(fact)));
  manifest.forgotten = [...new Set([...manifest.forgotten, ...ids.map(forgottenKey)])].sort();
}

const countBlobs = (manifest: Manifest): number =>
  new Set([...[...manifest.containers.values()].flatMap(blobsOf), ...factBlobsOf(manifest).map(({ blob }) => blob)])
    .size;
