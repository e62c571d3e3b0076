// Which streams are one session with its subagents.
import { checkLine, rawLines } from '../../asr/checked-lines.js';
import { KIMI } from '../../asr/model.js';
import {
  agentNameOf,
  isKimi,
  MAIN,
  mainFirst,
  normalReference,
  parseNamespace,
  parseSessionRef,
  type Identity,
} from '../../asr/reference.js';
import { groupBy } from '../../base/collections.js';
import { asObject, asString } from '../../base/json.js';
import { referable } from '../reader.js';
import { readable, type StreamFile } from './files.js';

export interface Family {
  nativeId: string;
  agentName: string;
  installation?: string;
  /** What tells it from another session of the same ID. */
  qualifier: string;
  /** Parents first. */
  members: { agentId: string; file: StreamFile; parentId?: string }[];
}

/** `childrenOf` gives the references of the subagents that a stream's own calls name. */
export function familiesOf(files: readonly StreamFile[], childrenOf: (file: StreamFile) => string[]): Family[] {
  const isLane = ({ header }: StreamFile): boolean => isKimi(header.agent.name) && Object.hasOwn(header, 'namespace');
  const containers = groupBy(files.filter(isLane), ({ header }) => header.namespace);
  return [
    ...Array.from(containers, ([namespace, lanes]) => containerFamily(namespace, lanes)),
    ...linkedFamilies(
      files.filter((file) => !isLane(file)),
      childrenOf,
    ),
  ];
}

/** Kimi's lanes name their container, so they belong together even where a link is lost. */
function containerFamily(namespace: string, files: StreamFile[]): Family {
  const { containerId, installation } = parseNamespace(namespace);
  const members = files.map((file) => {
    const { sessionId, parent } = file.header;
    return {
      agentId: sessionId,
      file,
      parentId: parent?.kind === 'subagent' ? parseSessionRef(parent.session)?.agentId : undefined,
    };
  });
  return {
    nativeId: containerId,
    agentName: KIMI,
    installation,
    qualifier: installation ?? '',
    members: mainFirst(members),
  };
}

/** A link from either side is enough, and a subagent whose parent is not here is a session by itself (ASR-044). */
function linkedFamilies(files: StreamFile[], childrenOf: (file: StreamFile) => string[]): Family[] {
  const byReference = new Map(files.map((file) => [file.reference, file]));
  const parents = new Map<StreamFile, StreamFile>();
  const link = (child: StreamFile | undefined, parent: StreamFile | undefined): void => {
    if (!child || !parent || parents.has(child)) return;
    for (let above: StreamFile | undefined = parent; above; above = parents.get(above)) if (above === child) return;
    parents.set(child, parent);
  };
  for (const file of files)
    if (file.header.parent?.kind === 'subagent')
      link(file, byReference.get(normalReference(file.header.parent.session)));
  if (files.length > 1)
    for (const file of files) for (const child of childrenOf(file)) link(byReference.get(child), file);

  const children = groupBy(parents.keys(), (child) => parents.get(child));
  return files
    .filter((file) => !parents.has(file))
    .map((root) => {
      const members: Family['members'] = [{ agentId: MAIN, file: root }];
      const taken = new Set([MAIN]);
      for (const { agentId: parentId, file: parent } of members)
        for (const file of children.get(parent) ?? []) {
          const agentId = referable(
            taken.has(referable(file.header.sessionId)) ? file.reference : file.header.sessionId,
          );
          taken.add(agentId);
          members.push({ agentId, file, parentId });
        }
      const identity: Identity = root.header;
      const { agent, namespace, sessionId } = identity;
      const agentName = agentNameOf(agent.name);
      const qualifier = namespace === undefined ? agentName : `${agentName}:${namespace}`;
      return { nativeId: referable(sessionId), agentName, qualifier, members };
    });
}

/** A copied call started the subagent of the session that it was copied from. */
export function childrenNamedIn({ path, header }: StreamFile): string[] {
  const children = new Set<string>();
  let { copiedThrough } = (header.parent ?? {}) as { copiedThrough?: string };
  for (const line of readable(rawLines(path))) {
    if (copiedThrough === undefined && !line.bytes.includes('"subagent"')) continue;
    const { json = {}, fault } = checkLine(line);
    const child = asString(asObject(json.subagent)?.session);
    const isOwn = copiedThrough === undefined && json.copiedFrom === undefined && fault === undefined;
    if (child !== undefined && isOwn && (json.type === 'tool_call' || json.type === 'tool_result'))
      children.add(normalReference(child));
    if (json.id === copiedThrough) copiedThrough = undefined;
  }
  return [...children];
}
