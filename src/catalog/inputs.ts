// Finds input of every format under the paths that a person names.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BUNDLE_MANIFEST } from '../asr/model.js';
import { diagnostic, UsageError } from '../base/diagnostics.js';
import { Sources, type KnownLanes } from '../kimi/home/sources.js';
import { isOurBundle } from './bundle/claim.js';
import { formatOf } from './readers.js';

/** With no paths, the default home. A bundle may be named by its manifest. */
export async function findInputs(
  paths: readonly string[] = [],
  knownLanes?: KnownLanes,
  isResuming = false,
): Promise<Sources> {
  const sources = await Sources.find(
    paths.map((path) => (basename(path) === BUNDLE_MANIFEST && existsSync(path) ? dirname(path) : path)),
    (visited) => formatOf(visited, isResuming),
    knownLanes,
  );
  for (const stray of sources.diagnostics)
    if (stray.code === 'unidentified-source' && formatOf({ path: stray.file, isNamed: true }, true) !== undefined)
      stray.message = "is another agent's own file, which only `kimi-asr resume --from` reads";
  return sources;
}

const ONLY_READ = 'is ASR, which list, usage, search, show and tables read with --from';

/** For what needs Kimi's own files. Other input gets a warning. */
export async function findKimiInputs(paths?: readonly string[], knownLanes?: KnownLanes): Promise<Sources> {
  const sources = await findInputs(paths, knownLanes);
  for (const { format, path } of sources.others) {
    const message =
      format === 'bundle'
        ? 'is an archive, not a Kimi home, and is skipped'
        : `${ONLY_READ}; it is only read, and is skipped here, since export and verify need Kimi's files`;
    sources.diagnostics.push(diagnostic('nothing-found', path, message));
  }
  return sources;
}

/** For what needs a bundle that `export` wrote. Throws `UsageError` for other ASR. */
export async function refuseOtherAsr(path: string): Promise<void> {
  if (!existsSync(path) || isOurBundle({ path, isNamed: true, has: (name) => existsSync(join(path, name)) })) return;
  using sources = await findInputs([path]);
  if (sources.others.length > 0 && sources.others.every(({ format }) => format !== 'bundle'))
    throw new UsageError(
      `${path} ${ONLY_READ}; it is only read, since restore and verify need an archive that export made of Kimi's files`,
    );
}
