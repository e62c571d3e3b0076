import { causeOf, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { realPath } from '../base/paths.js';
import { resolveId } from '../kimi/selection.js';
import { forgottenKey, subjectOf } from './facts.js';
import { blobsOf, factBlobsOf, streamsOf, type StoredContainer } from './manifest.js';
import { BundleWriter } from './writer.js';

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
  const known = [
    ...new Set([...manifest.containers.keys(), ...manifest.unassigned.flatMap((fact) => subjectOf(fact) ?? [])]),
  ];
  const doomed = new Set<string | undefined>(
    ids.map((wanted) => {
      const id = resolveId(known, wanted);
      if (id === undefined)
        throw new UsageError(
          `${writer.root} holds no session that matches ${JSON.stringify(wanted)}; nothing was removed`,
        );
      return id;
    }),
  );
  const usedBlobs = (): number =>
    new Set([...[...manifest.containers.values()].flatMap(blobsOf), ...factBlobsOf(manifest).map(({ blob }) => blob)])
      .size;
  const blobsBefore = usedBlobs();

  const forgotten = known.filter((id) => doomed.has(id));
  const removed: StoredContainer[] = forgotten.flatMap((id) => manifest.containers.get(id) ?? []);
  for (const id of forgotten) manifest.containers.delete(id);
  const keys = new Set([...manifest.containers.values()].map(({ workDirKey }) => workDirKey));
  manifest.workspaces = manifest.workspaces.filter(
    (fact) => !('record' in fact) || Object.keys(fact.record).some((key) => keys.has(key)),
  );
  manifest.unassigned = manifest.unassigned.filter((fact) => !doomed.has(subjectOf(fact)));
  manifest.forgotten = [...new Set([...manifest.forgotten, ...forgotten.map(forgottenKey)])].sort();
  try {
    writer.commit();
    writer.sweep();
  } catch (error) {
    throw new UsageError(`cannot write to ${writer.root}: ${causeOf(error)}`);
  }
  return {
    forgotten,
    streams: removed.flatMap(streamsOf).length,
    blobs: blobsBefore - usedBlobs(),
    diagnostics: writer.diagnostics,
  };
}
