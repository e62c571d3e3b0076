// Whether the archive works: when it was last written, what it lacks, and whether the hooks can run.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  blobPath,
  factBlobsOf,
  filesNamedBy,
  forgettingOf,
  keyOf,
  streamsOf,
  type Manifest,
  type StoredContainer,
} from '../../archive/manifest.js';
import { lossesIn } from '../../archive/merge-entries.js';
import { readOneVersion } from '../../archive/one-version.js';
import { isBundle } from '../../archive/parts.js';
import { Snapshot } from '../../archive/snapshot.js';
import { STAGING } from '../../archive/staging.js';
import type { Profile } from '../../asr/meta.js';
import { sum } from '../../base/collections.js';
import { plural, unlessFileFault, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { bytesBelow, entryAt, realPath } from '../../base/paths.js';
import { shellWord } from '../../base/shell-words.js';
import { toTimestamp } from '../../base/time.js';
import { parseToml } from '../../base/toml.js';
import { Exclusion, type ExcludeOption } from '../../catalog/exclusion.js';
import { selectContainers } from '../../catalog/home/list.js';
import { findKimiInputs } from '../../catalog/inputs.js';
import { textHider } from '../../catalog/safe-messages.js';
import { Selection } from '../../catalog/selection.js';
import { journalPath, lastWritten, type Container } from '../../kimi/home/container.js';
import { defaultHomes } from '../../kimi/home/home-files.js';
import type { RedactOptions } from '../../redact/known.js';
import { knownBeforehand } from '../../redact/remembered.js';
import { exportHooksIn, kimiConfigFile, missingPartOf, type Hook } from '../setup/hooks.js';
import { readTextFile } from '../setup/text-file.js';
import { awayMessage, readExportRecord } from './record.js';

export interface StatusOptions extends ExcludeOption, RedactOptions {
  archive?: string;
  /** The default home if empty. */
  sources?: readonly string[];
  installation?: string;
}

export interface ArchiveStatus {
  path: string;
  /** These four are null if the bundle cannot be read. */
  verbatim: boolean | null;
  profile: Profile | null;
  sessions: number | null;
  bytes: number | null;
  /** When an export into it last succeeded on this machine. */
  lastExport: string | null;
  /** Null once a later export of every session has succeeded. */
  lastFailure: { at: string | null; code: string; message: string } | null;
}

export interface HomeStatus {
  paths: string[];
  sessions: number;
  bytes: number;
  /** The sessions with lines that the archive lacks, and when each was last written. Null if the archive cannot be read. */
  behind: { id: string; since: string | null }[] | null;
  /** Sessions that are left out on purpose. */
  excluded: number;
  forgotten: number;
}

export interface StatusReport {
  ok: boolean;
  /** Null if none is set. */
  archive: ArchiveStatus | null;
  hooks: { file: string; installed: boolean; events: string[]; canRun: boolean };
  home: HomeStatus;
  problems: { code: string; message: string }[];
  diagnostics: Diagnostic[];
}

type Problems = StatusReport['problems'];

/** A turn that has just ended is on its way into the archive. After this long, it is not. */
const LONGEST_WAIT_MS = 86_400_000;

/** It reads the manifest and the sizes of files, and proves nothing; `verifyBundle` does. */
export async function archiveStatus(options: StatusOptions = {}): Promise<StatusReport> {
  const problems: Problems = [];
  const manifest = await readArchive(options.archive, problems);
  const archive = options.archive === undefined ? null : describeArchive(options.archive, manifest, problems);
  const hooks = await checkHooks(problems);
  const [home, diagnostics] = await compareHomes(options, manifest, problems);
  const hide = textHider(knownBeforehand(options));
  for (const each of [...problems, ...(archive?.lastFailure ? [archive.lastFailure] : [])])
    each.message = hide(each.message);
  return { ok: problems.length === 0, archive, hooks, home, problems, diagnostics };
}

async function readArchive(archive: string | undefined, problems: Problems): Promise<Manifest | undefined> {
  if (archive === undefined)
    problems.push({ code: 'no-archive', message: 'no archive is set; kimi-asr setup starts one' });
  else if (!isBundle(archive)) problems.push({ code: 'archive-away', message: awayMessage(archive) });
  else {
    try {
      const [manifest, errors] = await readOneVersion((attempt) => {
        const bundle = new Snapshot(realPath(archive), attempt);
        return [bundle.manifest, bundle.checkComplete()] as const;
      });
      problems.push(...errors.map(({ code, file, message }) => ({ code, message: `${file} ${message}` })));
      return manifest;
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      problems.push({ code: 'bundle-damaged', message: error.message });
    }
  }
  return undefined;
}

function describeArchive(path: string, manifest: Manifest | undefined, problems: Problems): ArchiveStatus {
  const { succeededAt, failure } = readExportRecord(path) ?? {};
  // An archive that was away is either away still, which has been said, or back.
  if (failure && failure.code !== 'archive-away')
    problems.push({
      code: 'export-failed',
      message: `the last export failed: ${failure.message}. Once that is mended, run kimi-asr export`,
    });
  const containers = [...(manifest?.containers.values() ?? [])];
  const listed = new Map([
    ...containers.flatMap(streamsOf).map(({ path: file, size }) => [file, size] as const),
    ...[
      ...containers.flatMap((each) => [...each.files, ...each.supersededFiles]),
      ...(manifest ? factBlobsOf(manifest) : []),
    ].map(({ blob, size }) => [blobPath(blob), size] as const),
  ]);
  const files = [...new Set(manifest && filesNamedBy(manifest))];
  const sizes = files.map((file) => unlessFileFault(() => entryAt(join(path, file))?.size));
  const wrong = files.filter((file, at) => sizes[at] === undefined || sizes[at] !== (listed.get(file) ?? sizes[at]));
  // An export that is under way moves files.
  if (wrong.length > 0 && !entryAt(join(path, STAGING)))
    problems.push({
      code: 'bundle-damaged',
      message: `the archive lists ${plural(wrong.length, 'file')} that it lacks, or has with another size; kimi-asr validate ${shellWord(path)} names them, and kimi-asr export writes again what Kimi still has`,
    });
  for (const { code, file, message } of containers.flatMap((container) => lossesIn(path, container)))
    problems.push({ code, message: `${file} ${message}` });
  return {
    path,
    verbatim: manifest?.options.verbatim ?? null,
    profile: manifest?.options.profile ?? null,
    sessions: manifest?.containers.size ?? null,
    bytes: manifest ? sum(sizes, (size) => size ?? 0) : null,
    lastExport: toTimestamp(succeededAt) ?? null,
    lastFailure: failure ? { ...failure, at: toTimestamp(failure.at) ?? null } : null,
  };
}

async function checkHooks(problems: Problems): Promise<StatusReport['hooks']> {
  const file = kimiConfigFile();
  let hooks: Hook[] = [];
  try {
    hooks = exportHooksIn(await parseToml(file, readTextFile(file) ?? ''));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    problems.push({ code: 'hook-cannot-run', message: `Kimi's settings cannot be read: ${error.message}` });
  }
  const missing = hooks.map(missingPartOf).find(Boolean);
  if (missing)
    problems.push({
      code: 'hook-cannot-run',
      message: `the hooks run ${missing}, which is not there; kimi-asr setup mends them`,
    });
  return {
    file,
    installed: hooks.length > 0,
    events: hooks.map(({ event }) => event),
    canRun: hooks.length > 0 && !missing,
  };
}

async function compareHomes(
  options: StatusOptions,
  manifest: Manifest | undefined,
  problems: Problems,
): Promise<[HomeStatus, Diagnostic[]]> {
  const named = options.sources?.length ? options.sources : defaultHomes();
  const home: HomeStatus = {
    paths: [...named],
    sessions: 0,
    bytes: 0,
    behind: manifest ? [] : null,
    excluded: 0,
    forgotten: 0,
  };
  const present = named.filter((path) => existsSync(path));
  // It is no fault if the archive has outlived the default home.
  for (const path of options.sources?.filter((each) => !present.includes(each)) ?? [])
    problems.push({ code: 'source-away', message: `the source ${path} is not there` });
  if (present.length === 0) return [home, []];
  using sources = await findKimiInputs(present);
  const [exclusion, forgotten] = [new Exclusion(options), new Set(manifest?.forgotten)];
  let waiting = 0;
  for (const container of selectContainers(sources.containers, new Selection({}), [])) {
    const name = { id: container.id, installation: options.installation };
    home.sessions++;
    home.bytes += bytesBelow(container.dir);
    if (exclusion.covers(container)) home.excluded++;
    else if (forgettingOf(forgotten, name).length > 0) home.forgotten++;
    else if (manifest && isBehind(container, manifest.containers.get(keyOf(name)))) {
      const since = Math.max(
        ...container.lanes.map(
          ({ agentId }) => entryAt(join(container.dir, journalPath(agentId)))?.mtimeMs ?? Date.now(),
        ),
      );
      home.behind?.push({ id: container.id, since: toTimestamp(Math.floor(since)) ?? null });
      if (Date.now() - since > LONGEST_WAIT_MS) waiting++;
    }
  }
  if (waiting > 0)
    problems.push({
      code: 'behind',
      message: `the archive has lacked the end of ${plural(waiting, 'session')} for more than a day; run kimi-asr export`,
    });
  for (const { code, file, message } of sources.diagnostics.filter(({ severity }) => severity === 'error'))
    problems.push({ code, message: `${file}: ${message}` });
  return [home, sources.diagnostics.filter(({ severity }) => severity !== 'error')];
}

/** A journal that was restored has another size, and no later line. */
function isBehind(container: Container, stored: StoredContainer | undefined): boolean {
  if (!stored) return true;
  const hasSize = ({ agentId, size }: Container['lanes'][number]): boolean =>
    streamsOf(stored).some(
      (stream) => stream.agentId === agentId && stream.journal.size + stream.uncommittedBytes === size,
    );
  return !container.lanes.every(hasSize) && lastWritten(container) !== stored.lastWritten;
}
