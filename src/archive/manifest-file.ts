// bundle.json.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { getMeta, PROFILES, putMeta } from '../asr/meta.js';
import { BUNDLE_MANIFEST, FORMAT_VERSION, KIMI, LOCAL } from '../asr/model.js';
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
import { PRODUCER, VERSION } from '../base/version.js';
import { splitManifest, type IsNeeded } from './manifest-lines.js';
import {
  keyOf,
  LAYOUT,
  type ContainerName,
  type FormattedContainer,
  type Manifest,
  type StoredContainer,
  type StoredStream,
} from './manifest.js';
import { SOURCE_DIGEST } from './source-digest.js';

/** Just under the longest string that V8 can hold. */
const MOST_BYTES = 511 * MiB;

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

export function formatContainer({
  id,
  installation,
  streams,
  writtenBy,
  ...rest
}: StoredContainer): FormattedContainer {
  const namespace = keyOf({ id, installation });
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
    installation,
    ...rest,
    superseded,
    writtenBy: writtenBy === VERSION ? undefined : writtenBy,
    lanes,
  };
  return { sessions, entry: JSON.stringify(entry) };
}

/** Each stream and container takes one line. `format` may remember what it gave for a container. */
export function formatManifest(
  { options, rules, containers, others, unassigned, workspaces, forgotten, parts }: Manifest,
  format = formatContainer,
): Buffer {
  const all = [...(others ?? []), ...Array.from(containers, ([id, container]) => [id, format(container)] as const)];
  const formatted = sortedBy(all, ([id]) => id).map(([, lines]) => lines);
  const lists = [formatted.flatMap(({ sessions }) => sessions), formatted.map(({ entry }) => entry)];
  // No text of a journal can be mistaken for this.
  const gap = randomUUID();
  const ours = { layout: LAYOUT, options, rules, containers: gap, workspaces, forgotten, parts };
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
const versions = list(
  all(
    { ...laneFields, path: string, sha256, recordCount: count },
    { basis: string, compressed: boolean, backup: boolean },
  ),
);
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
        superseded: versions,
      },
      {
        installation: string,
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
        lost: versions,
        state: all({ path: string, size: count, sha256: sourceDigest, sound: boolean }),
      },
    ),
  ),
});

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

/** `isNeeded` picks the containers to parse. It is only for a file that is known to be as we wrote it. */
export function parseManifest(bytes: Buffer, isNeeded?: IsNeeded): ParsedManifest {
  const text = withoutBom(bytes).toString();
  const { rest = text, others } = isNeeded ? splitManifest(text, isNeeded) : {};
  const parsed = interpret(tryParse(rest));
  return { ...parsed, manifest: parsed.manifest && { ...parsed.manifest, others }, digest: digestOf(bytes) };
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
    options: Pick<ContainerName, 'installation'>;
  };
  // In layouts 1 and 2, the whole bundle has one installation.
  const { installation, ...options } = ours.options;
  const entries =
    installation === undefined ? ours.containers : ours.containers.map((entry) => ({ ...entry, installation }));
  const containers = joinSessions(entries, sessions, producer.version, faults);
  const { layout, rules, unassigned, workspaces, forgotten, parts } = ours;
  return {
    sessions,
    faults,
    manifest:
      faults.length > 0 ? undefined : { layout, options, rules, containers, unassigned, workspaces, forgotten, parts },
  };
}

function joinSessions(
  entries: ContainerEntry[],
  sessions: SessionEntry[],
  version: string,
  faults: Fault[],
): Manifest['containers'] {
  const unclaimed = groupBy(sessions, ({ namespace, sessionId }) => `${namespace}\n${sessionId}`);
  const containers: Manifest['containers'] = new Map();
  for (const { lanes, writtenBy = version, ...rest } of entries) {
    const streams = lanes.flatMap((lane): StoredStream[] => {
      const entry = unclaimed.get(`${keyOf(rest)}\n${lane.agentId}`)?.pop();
      if (!entry) faults.push(fault('stream-unlisted', '/sessions', `has no entry for ${rest.id}/${lane.agentId}`));
      return entry ? [{ ...lane, path: entry.path, sha256: entry.digest.value, recordCount: entry.recordCount }] : [];
    });
    containers.set(keyOf(rest), { ...rest, writtenBy, streams });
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

export const readManifestBytes = (root: string, path = BUNDLE_MANIFEST): Buffer =>
  readWhole(join(root, path), MOST_BYTES);

/** Reads bundle.json. One that is missing is a fault of the result, and any other failure a `UsageError`. */
export function readManifest(root: string, isNeeded?: IsNeeded): ParsedManifest {
  try {
    return parseManifest(readManifestBytes(root), isNeeded);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR')
      throw new UsageError(`${join(root, BUNDLE_MANIFEST)}: ${causeOf(error)}`);
    return { digest: '', sessions: [], faults: [fault('missing', '', 'is missing')] };
  }
}

/** The error for a manifest that is not a sound one of ours. */
export function refusalOf(root: string, { faults: [first] }: ParsedManifest): UsageError {
  const path = join(root, BUNDLE_MANIFEST);
  if (!first) return new UsageError(`${path} was not written by ${PRODUCER}`);
  if (first.code === 'missing')
    return new UsageError(`${root} is not an archive: there is no ${BUNDLE_MANIFEST} in it`);
  return new UsageError(`${path}: ${first.pointer} ${first.message}`.replace(':  ', ': '));
}
