// bundle.json.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { getMeta, PROFILES, putMeta } from '../asr/meta.js';
import { BUNDLE_MANIFEST, FORMAT_VERSION, KIMI, LOCAL } from '../asr/model.js';
import { namespaceOf } from '../asr/reference.js';
import { blobRef } from '../asr/validate/registry.js';
import {
  boolean,
  check,
  constant,
  list,
  matches,
  must,
  number,
  object,
  required,
  string,
  text,
  type Fault,
  type Shape,
} from '../asr/validate/shape.js';
import { count, sha256 } from '../asr/validate/values.js';
import { groupBy, sortedBy } from '../base/collections.js';
import { causeOf, errorCode, UsageError } from '../base/diagnostics.js';
import { readWhole, sha256 as digestOf, withoutBom } from '../base/input-file.js';
import { asObject, isObject, tryParse, type Json, type JsonObject } from '../base/json.js';
import { MiB } from '../base/limits.js';
import { entryAt, listDir } from '../base/paths.js';
import { PRODUCER, VERSION } from '../base/version.js';
import { splitManifest, type IsNeeded } from './manifest-lines.js';
import {
  LAYOUT,
  type BundleOptions,
  type FormattedContainer,
  type Manifest,
  type StoredContainer,
  type StoredFact,
  type StoredStream,
} from './manifest.js';
import { SOURCE_DIGEST } from './source-digest.js';
import { STAGING } from './staging.js';

/** Just under the longest string that V8 can hold. */
const MOST_BYTES = 511 * MiB;

export const MANIFEST_COPIES = '.manifests';
export const manifestCopyPath = (digest: string): string => `${MANIFEST_COPIES}/${digest}.json`;

export const hasManifestCopy = (root: string): boolean => entryAt(join(root, MANIFEST_COPIES)) !== undefined;

export const isBundle = (root: string): boolean => entryAt(join(root, BUNDLE_MANIFEST)) !== undefined;

export interface SessionEntry {
  agent: string;
  namespace?: string;
  sessionId: string;
  path: string;
  digest: { alg: string; value: string };
  recordCount: number;
}

/** What `sessions` says of a current stream is not said again. */
type Lane = Omit<StoredStream, 'path' | 'sha256' | 'recordCount'>;
type ContainerEntry = Omit<StoredContainer, 'streams' | 'writtenBy'> & { lanes: Lane[]; writtenBy?: string };

/** The bytes must not show whether a stream was compressed from the start, or later. */
const inFixedOrder = <S extends Lane>({ compressed, ...rest }: S): S => ({ ...rest, compressed }) as S;

export function formatContainer(
  { id, streams, writtenBy, ...rest }: StoredContainer,
  installation?: string,
): FormattedContainer {
  const namespace = namespaceOf(id, installation);
  const sessions: string[] = [];
  const lanes = streams.map(({ path, sha256: value, recordCount, ...lane }) => {
    const row: SessionEntry = {
      agent: KIMI,
      namespace,
      sessionId: lane.agentId,
      path,
      digest: { alg: 'sha256', value },
      recordCount,
    };
    sessions.push(JSON.stringify(row));
    return inFixedOrder(lane);
  });
  const superseded = rest.superseded.map(inFixedOrder);
  const entry: ContainerEntry = {
    id,
    ...rest,
    superseded,
    writtenBy: writtenBy === VERSION ? undefined : writtenBy,
    lanes,
  };
  return { sessions, entry: JSON.stringify(entry) };
}

/** Each stream and container takes one line. `format` may remember what it gave for a container. */
export function formatManifest(
  { options, rules, containers, others, unassigned, workspaces, forgotten }: Manifest,
  format = (container: StoredContainer): FormattedContainer => formatContainer(container, options.installation),
): Buffer {
  const all = [...(others ?? []), ...Array.from(containers, ([id, container]) => [id, format(container)] as const)];
  const formatted = sortedBy(all, ([id]) => id).map(([, lines]) => lines);
  const lists = [formatted.flatMap(({ sessions }) => sessions), formatted.map(({ entry }) => entry)];
  // No text of a journal can be mistaken for this.
  const gap = randomUUID();
  const ours = { layout: LAYOUT, options, rules, containers: gap, workspaces, forgotten };
  const _meta = putMeta(putMeta({}, options.profile, KIMI, { unassigned }), options.profile, LOCAL, ours);
  const producer = { name: PRODUCER, version: VERSION };
  const frame = JSON.stringify({ formatVersion: FORMAT_VERSION, producer, sessions: gap, _meta }, null, '\t');
  const pieces = frame.split(`"${gap}"`).map((piece, index) => {
    const items = lists[index];
    return piece + (items ? (items.length > 0 ? `[\n${items.join(',\n')}\n]` : '[]') : '\n');
  });
  return Buffer.from(pieces.join(''));
}

const all = (shapes: Record<string, Shape>, optional: Record<string, Shape> = {}): Shape =>
  object({ ...shapes, ...optional }, required(...Object.keys(shapes)));

const counts = object(
  {},
  must('type', (value) => Object.values(value).every(Number.isSafeInteger), 'must hold counts'),
);
const sourceDigest = text(matches(SOURCE_DIGEST, 'a SHA-256 digest, plain or keyed'));
const extent = all({ size: count, sha256: sourceDigest });
const laneFields = {
  agentId: string,
  size: count,
  journal: extent,
  uncommittedBytes: count,
  gaps: count,
  secrets: counts,
  signatures: count,
  losses: list(string),
  unknownTypes: counts,
  blobs: list(text(matches(/^sha256:[0-9a-f]{64}$/, 'sha256:<hex>'))),
};
const fileFields = all({ path: string }, { original: extent, redacted: all({ secrets: counts, signatures: count }) });
const files = list((value, at) => {
  fileFields(value, at);
  blobRef(value, at);
});
const facts = list(
  object({ source: string, record: object({}) }, required('source'), (fact, at) => {
    if (fact.record === undefined) blobRef(fact, at);
  }),
);

const COMMON = all({
  formatVersion: constant(FORMAT_VERSION),
  producer: all({ name: string, version: string }),
  sessions: list(
    all(
      {
        agent: string,
        sessionId: string,
        path: string,
        digest: all({ alg: constant('sha256'), value: sha256 }),
        recordCount: count,
      },
      { namespace: string },
    ),
  ),
});

const OURS = all({
  // All that later layouts added is optional, so the earlier ones read as they are.
  layout: must('enum', (value) => value === 1 || value === 2 || value === LAYOUT, `must be from 1 to ${LAYOUT}`),
  options: all(
    {
      profile: must('enum', (value) => PROFILES.some((profile) => profile === value), 'must be a profile'),
      verbatim: boolean,
    },
    { installation: string, compress: boolean },
  ),
  rules: list(string),
  workspaces: facts,
  unassigned: facts,
  forgotten: list(string),
  containers: list(
    all(
      {
        id: string,
        indexRows: list(string),
        rules: list(string),
        files,
        supersededFiles: files,
        lanes: list(all(laneFields, { basis: string, compressed: boolean })),
        superseded: list(
          all(
            { ...laneFields, path: string, sha256, recordCount: count },
            { basis: string, compressed: boolean, backup: boolean },
          ),
        ),
      },
      {
        workDirKey: string,
        cwd: string,
        createdAt: number(),
        updatedAt: number(),
        lastWritten: number(),
        exportManifest: string,
        fingerprint: string,
        writtenBy: string,
        build: string,
        markers: list(string),
        recalled: boolean,
        state: all({ path: string, size: count, sha256: sourceDigest, sound: boolean }),
      },
    ),
  ),
});

export interface ManifestFile {
  manifest: Manifest;
  digest: string;
}

export interface ParsedManifest {
  /** Of the file's bytes. */
  digest: string;
  /** Empty when the common part is malformed. */
  sessions: SessionEntry[];
  /** For a sound bundle of ours. */
  manifest?: Manifest;
  faults: Fault[];
}

const fault = (code: string, pointer: string, message: string): Fault => ({
  requirement: 'bundle',
  code,
  pointer,
  message,
});

export function parseManifest(root: string, path = BUNDLE_MANIFEST): ParsedManifest {
  const bytes = readWhole(join(root, path), MOST_BYTES);
  return { ...interpret(tryParse(withoutBom(bytes).toString())), digest: digestOf(bytes) };
}

function interpret(json: Json | undefined): Omit<ParsedManifest, 'digest'> {
  if (!isObject(json)) return { sessions: [], faults: [fault('invalid-json', '', 'is not a JSON object')] };
  const faultsOf = (shape: Shape, value: JsonObject, base: string): Fault[] =>
    check(shape, value).map(({ code, pointer, message }) => fault(code, base + pointer, message));

  const malformed = faultsOf(COMMON, json, '');
  if (malformed.length > 0) return { sessions: [], faults: malformed };
  const sessions = json.sessions as unknown as SessionEntry[];
  const producer = asObject(json.producer) as { name: string; version: string };
  if (producer.name !== PRODUCER) return { sessions, faults: [] };

  const meta: JsonObject = { ...getMeta(json._meta, LOCAL), unassigned: getMeta(json._meta, KIMI).unassigned };
  if (typeof meta.layout === 'number' && meta.layout > LAYOUT) {
    return {
      sessions,
      faults: [fault('newer-layout', '/_meta', `has layout ${meta.layout}, which needs a newer kimi-asr`)],
    };
  }
  const faults = faultsOf(OURS, meta, '/_meta');
  if (faults.length > 0) return { sessions, faults };

  const ours = meta as unknown as Omit<Manifest, 'containers'> & {
    containers: ContainerEntry[];
    unassigned: StoredFact[];
  };
  const containers = joinSessions(ours.containers, sessions, ours.options, producer.version, faults);
  const { layout, options, rules, unassigned, workspaces, forgotten } = ours;
  return {
    sessions,
    faults,
    manifest: faults.length > 0 ? undefined : { layout, options, rules, containers, unassigned, workspaces, forgotten },
  };
}

function joinSessions(
  entries: ContainerEntry[],
  sessions: SessionEntry[],
  options: BundleOptions,
  version: string,
  faults: Fault[],
): Manifest['containers'] {
  const unclaimed = groupBy(sessions, ({ namespace, sessionId }) => `${namespace}\n${sessionId}`);
  const containers: Manifest['containers'] = new Map();
  for (const { lanes, writtenBy = version, ...rest } of entries) {
    const streams = lanes.flatMap((lane): StoredStream[] => {
      const entry = unclaimed.get(`${namespaceOf(rest.id, options.installation)}\n${lane.agentId}`)?.pop();
      if (!entry) faults.push(fault('stream-unlisted', '/sessions', `has no entry for ${rest.id}/${lane.agentId}`));
      return entry ? [{ ...lane, path: entry.path, sha256: entry.digest.value, recordCount: entry.recordCount }] : [];
    });
    containers.set(rest.id, { ...rest, writtenBy, streams });
  }
  for (const entry of [...unclaimed.values()].flat()) {
    faults.push(
      fault(
        'container-unlisted',
        `/sessions/${sessions.indexOf(entry)}`,
        'is repeated, or belongs to no listed container',
      ),
    );
  }
  return containers;
}

/** The manifest of one of our bundles. */
export const readManifest = (root: string): ManifestFile => requireOurs(root, openManifest(root));

/** The same, with only some containers parsed, if the manifest is the last that we wrote and no run is pending. */
export function readManifestPart(root: string, installation: string | undefined, isNeeded: IsNeeded): ManifestFile {
  const bytes = readWhole(join(root, BUNDLE_MANIFEST), MOST_BYTES);
  const digest = digestOf(bytes);
  const copies = hasManifestCopy(root) ? listDir(join(root, MANIFEST_COPIES)).map(({ name }) => name) : [];
  if (copies.join() !== `${digest}.json` || entryAt(join(root, STAGING))) return readManifest(root);
  const { rest, others } = splitManifest(bytes.toString(), installation, isNeeded);
  return { manifest: { ...requireOurs(root, { ...interpret(tryParse(rest)), digest }).manifest, others }, digest };
}

/** Like `parseManifest`, but a file that cannot be read is a `UsageError`. */
export function openManifest(root: string): ParsedManifest {
  try {
    return parseManifest(root);
  } catch (error) {
    const missing = errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR';
    throw new UsageError(
      missing
        ? `${root} is not a bundle: there is no ${BUNDLE_MANIFEST} in it${copyHint(root)}`
        : `${join(root, BUNDLE_MANIFEST)}: ${causeOf(error)}`,
    );
  }
}

export function requireOurs(root: string, { manifest, digest, faults: [first] }: ParsedManifest): ManifestFile {
  if (manifest) return { manifest, digest };
  const path = join(root, BUNDLE_MANIFEST);
  if (!first) throw new UsageError(`${path} was not written by ${PRODUCER}`);
  const hint = first.code === 'newer-layout' ? '' : copyHint(root);
  throw new UsageError(`${path}: ${first.pointer} ${first.message}${hint}`.replace(':  ', ': '));
}

const copyHint = (root: string): string =>
  hasManifestCopy(root) ? `; to mend that, copy the file in ${MANIFEST_COPIES}/ to ${BUNDLE_MANIFEST}` : '';
