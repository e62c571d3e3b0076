// Removes sessions from a bundle for good.
import {
  blobsOf,
  factBlobsOf,
  forgottenKey,
  keyOf,
  streamsOf,
  type ContainerName,
  type Manifest,
} from '../archive/manifest.js';
import { containerOfStream, ownedFilesIn } from '../archive/strays.js';
import { BundleWriter } from '../archive/writer.js';
import { groupBy, uniqueBy } from '../base/collections.js';
import { causeOf, UsageError, type Diagnostic } from '../base/diagnostics.js';
import { realPath } from '../base/paths.js';
import { qualifiedId } from '../catalog/bundle/stored-copy.js';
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
  await using writer = await BundleWriter.open(realPath(bundle));
  const { manifest } = writer;
  const forgotten = resolveAll(ids, writer);
  const removed = forgotten.flatMap((name) => manifest.containers.get(keyOf(name)) ?? []);
  const blobsBefore = countBlobs(manifest);
  try {
    writer.begin();
    for (const name of forgotten) writer.forget(name);
    noteForgotten(forgotten, manifest);
    await writer.commit();
    writer.sweep();
  } catch (error) {
    throw new UsageError(`cannot write to ${writer.root}: ${causeOf(error)}`);
  }
  return {
    forgotten: forgotten.map(({ id }) => id),
    streams: removed.flatMap(streamsOf).length,
    blobs: blobsBefore - countBlobs(manifest),
    diagnostics: writer.diagnostics,
  };
}

/** An installation's name goes with its last session. Its forgotten IDs must still not be taken for the start of others. */
const SOME_INSTALLATION = '\0';

/** Asking again is no mistake: the first run may have been cut short. */
function resolveAll(ids: readonly string[], writer: BundleWriter): ContainerName[] {
  const { containers, unassigned, forgotten } = writer.manifest;
  const held = [...containers.values()];
  const installations = new Set([undefined, SOME_INSTALLATION, ...held.map(({ installation }) => installation)]);
  const gone = [
    ...ownedFilesIn(writer.root).flatMap((path) => containerOfStream(path) ?? []),
    ...ids.flatMap((id) => Array.from(installations, (installation) => ({ id, installation }))),
  ].filter((name) => forgotten.includes(forgottenKey(name)));
  const heldIds = new Set(held.map(({ id }) => id));
  const mentioned = unassigned.flatMap((fact) => subjectOf(fact) ?? []).map((id) => ({ id }));
  const unheld = uniqueBy([...gone, ...mentioned], ({ id }) => id).filter(({ id }) => !heldIds.has(id));
  const known = groupBy<ContainerName, string>([...held, ...unheld], ({ id }) => id);
  const named = ids.map((wanted) => {
    const id = resolveId([...known.keys()], wanted);
    // Beside other installations, `list` shows an ID with its own.
    const [, start = '', suffix = ''] = id === undefined ? (/^(.*)(@.*)$/.exec(wanted) ?? []) : [];
    const all = known.get(id ?? resolveId([...known.keys()], start) ?? '') ?? [];
    const [name, other] = all.filter((each) => qualifiedId(each).endsWith(suffix));
    if (name && !other) return name;
    throw new UsageError(
      other
        ? `${JSON.stringify(wanted)} is ambiguous: it matches ${all.map(qualifiedId).join(', ')}; nothing was removed`
        : `${writer.root} holds no session that matches ${JSON.stringify(wanted)}; nothing was removed`,
    );
  });
  return [...known.values()].flat().filter((name) => named.includes(name));
}

function noteForgotten(names: readonly ContainerName[], manifest: Manifest): void {
  const keys = new Set([...manifest.containers.values()].map(({ workDirKey }) => workDirKey));
  manifest.workspaces = manifest.workspaces.filter(
    (fact) => !('record' in fact) || Object.keys(fact.record).some((key) => keys.has(key)),
  );
  manifest.unassigned = manifest.unassigned.filter((fact) => !names.some(({ id }) => id === subjectOf(fact)));
  const unnamed = names.flatMap(({ id, installation }) =>
    installation === undefined ? [] : { id, installation: SOME_INSTALLATION },
  );
  manifest.forgotten = [...new Set([...manifest.forgotten, ...[...names, ...unnamed].map(forgottenKey)])].sort();
}

const countBlobs = (manifest: Manifest): number =>
  new Set([...[...manifest.containers.values()].flatMap(blobsOf), ...factBlobsOf(manifest).map(({ blob }) => blob)])
    .size;
