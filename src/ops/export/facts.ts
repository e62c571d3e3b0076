// What a home records outside its journals. A fact that no stream owns implies no session.
import {
  factBlobsOf,
  forgettingOf,
  identityOf,
  keyOf,
  type ContainerName,
  type Manifest,
  type StoredFact,
} from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import { addCounts, type Counts } from '../../base/collections.js';
import { unlessFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { sha256, withoutBom } from '../../base/input-file.js';
import { parseObject } from '../../base/json-scan.js';
import { asName, asObject, asString, tryParse } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import { Exclusion } from '../../catalog/exclusion.js';
import type { Container } from '../../kimi/home/container.js';
import { readWorkspaces, type Fact } from '../../kimi/home/home-files.js';
import type { Sources } from '../../kimi/home/sources.js';
import { readState } from '../../kimi/home/state-file.js';
import { stateCwd } from '../../kimi/state.js';
import type { Target } from './stream-sink.js';

export interface HomeFacts {
  unassigned: Fact[];
  /** Workspaces that a selected container belongs to. */
  workspaces: Fact[];
}

/** What belongs to a session that was found but not selected is neither. */
export function gatherFacts(
  sources: Sources,
  selected: readonly Container[],
  exclusion: Exclusion,
  diagnostics: Diagnostic[],
): HomeFacts {
  const withLanes = sources.containers.filter(({ lanes }) => lanes.length > 0);
  const ids = new Set<string | undefined>(withLanes.map(({ id }) => id));
  const keysOf = (containers: readonly Pick<Container, 'workDirKey'>[]): Set<string | undefined> =>
    new Set(containers.flatMap(({ workDirKey }) => workDirKey ?? []));
  const [keys, selectedKeys] = [keysOf(withLanes), keysOf(selected)];

  const rows = sources.homes.flatMap((home) => sources.indexOf(home));
  const workspaces = sources.homes.flatMap((home) => readWorkspaces(home, diagnostics));
  const states = sources.containers.flatMap(({ id, dir, workDirKey }): Fact[] => {
    if (ids.has(id)) return [];
    const { path, bytes, problem } = readState(dir);
    if (problem) diagnostics.push(problem);
    return bytes ? [{ source: `sessions/${workDirKey}/${id}/${path}`, bytes: withoutBom(bytes) }] : [];
  });
  const isAllowed = (fact: Fact): boolean => !exclusion.coversFolder(folderOfFact(fact));
  return {
    unassigned: [
      ...rows.filter(({ sessionId }) => !ids.has(sessionId)),
      ...workspaces.filter(({ workDirKey }) => !keys.has(workDirKey)),
      ...states,
    ].filter(isAllowed),
    workspaces: workspaces.filter(({ workDirKey }) => selectedKeys.has(workDirKey)),
  };
}

/** The project that an index row, a workspace or a state is about. */
function folderOfFact({ bytes, workDirKey }: Fact): string | undefined {
  const value = asObject(tryParse(bytes.toString()));
  return workDirKey === undefined
    ? (stateCwd(value) ?? asString(value?.workDir))
    : asString(asObject(value?.[workDirKey])?.root);
}

/** Adds the facts to the manifest, and cleans those that it had. Returns whether it changed. */
export function mergeFacts(
  manifest: Manifest,
  facts: HomeFacts,
  target: Target & Pick<ContainerName, 'installation'>,
  secrets: Counts,
  beforeWriting: () => void,
): boolean {
  const store = ({ source, bytes: original }: Fact): StoredFact => {
    const cleaned = target.redactor?.clean(original);
    addCounts(secrets, cleaned?.redaction?.secrets);
    const bytes = cleaned?.bytes ?? original;
    const { value, exact } = parseObject(bytes);
    const label = target.redactor?.value(source) ?? source;
    if (value && exact && bytes.length <= LIMITS.inlineBytes) return { source: label, record: value };
    const ref = {
      blob: `sha256:${sha256(bytes)}`,
      size: bytes.length,
      mimeType: value ? 'application/json' : 'application/octet-stream',
    };
    if (!target.store.hasBlob(ref.blob)) {
      beforeWriting();
      target.store.putBlob([bytes], ref.mimeType);
    }
    return { source: label, ...ref };
  };
  const again = (fact: StoredFact): StoredFact => {
    if ('record' in fact) return store({ source: fact.source, bytes: Buffer.from(JSON.stringify(fact.record)) });
    return target.store.hasBlob(fact.blob)
      ? store({ source: fact.source, bytes: target.store.readBlob(fact.blob) })
      : fact;
  };
  const merged = (earlier: StoredFact[], found: Fact[]): StoredFact[] => [
    ...new Map([...earlier.map(again), ...found.map(store)].map((fact) => [identityOf(fact), fact])).values(),
  ];

  const before = JSON.stringify([manifest.unassigned, manifest.workspaces]);
  manifest.workspaces = merged(manifest.workspaces, facts.workspaces);
  const owned = new Set(manifest.workspaces.map(identityOf));
  const forgotten = new Set(manifest.forgotten);
  const { installation } = target;
  manifest.unassigned = merged(manifest.unassigned, facts.unassigned).filter((fact) => {
    const id = subjectOf(fact);
    if (id === undefined) return !owned.has(identityOf(fact));
    const rows = manifest.containers.get(keyOf({ id, installation }))?.indexRows;
    // Of a session that the bundle holds, only a row that says something new stays, such as its deletion.
    return (
      forgettingOf(forgotten, { id, installation }).length === 0 &&
      !(
        rows &&
        (!('record' in fact) || fact.source.startsWith('sessions/') || rows.includes(JSON.stringify(fact.record)))
      )
    );
  });
  return JSON.stringify([manifest.unassigned, manifest.workspaces]) !== before;
}

export const textOfFacts = (manifest: Manifest, store: Store): Buffer[] => [
  Buffer.from(JSON.stringify([manifest.unassigned, manifest.workspaces])),
  ...factBlobsOf(manifest).flatMap(({ blob }) => unlessFileFault(() => store.readBlob(blob)) ?? []),
];

/** The session that a fact mentions. */
export const subjectOf = (fact: StoredFact): string | undefined =>
  /^sessions\/[^/]+\/([^/]+)\//.exec(fact.source)?.[1] ??
  ('record' in fact ? asName(asObject(fact.record)?.sessionId) : undefined);
