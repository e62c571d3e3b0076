// The sessions of loose streams, and of other producers' bundles.
import { dirname } from 'node:path';
import { normalReference, parseNamespace, parseReference, parseSessionRef } from '../../asr/reference.js';
import { FileFacts } from '../../base/cache.js';
import { groupBy, sortedBy, sum } from '../../base/collections.js';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { extentOf } from '../../base/input-file.js';
import { chooseCopy } from '../choose-copy.js';
import { referable, type Candidate, type Listings, type ListContext, type SessionSource } from '../reader.js';
import { chooseStream } from './copies.js';
import { childrenNamedIn, familiesOf, type Family } from './families.js';
import { periodOf, streamFilesAt, type StreamFile } from './files.js';
import type { StreamLane } from './lanes.js';

export function listStreams({ sessions, copies }: Listings, context: ListContext): void {
  const { paths, sources, options, diagnostics } = context;
  if (options.superseded !== undefined) return;
  const met = groupBy(streamFilesAt(paths, diagnostics), ({ reference }) => reference);
  const files = sortedBy(
    Array.from(met.values(), (all) => chooseStream(all, diagnostics)),
    ({ reference }) => reference,
  );

  // Either of these takes a reading of the whole file.
  const facts = new FileFacts(sources.roots, options.cache !== false, 'rows');
  const remembered = <T>(kind: string, { path }: StreamFile, find: () => T): T =>
    facts.answer(`${kind}/${path}`, path, '', find);
  const present = new Set(files.map(({ path }) => path));
  context.onClose(() => facts.save((key) => present.has(key.slice(key.indexOf('/') + 1))));
  const damageTo = (file: StreamFile): Diagnostic[] => {
    const { listed, path } = file;
    if (!listed || remembered('digest', file, () => extentOf(path).sha256) === listed.sha256) return [];
    const message = 'does not match its SHA-256 digest, so what is shown of it may be partial or wrong';
    return [diagnostic('bundle-damaged', path, message)];
  };

  const families = familiesOf(files, (file) => remembered('children', file, () => childrenNamedIn(file)));
  const ids = idsOf(families, sessions, options.homeInstallation);
  const idOfStream = new Map(
    families.flatMap((family) => family.members.map(({ file }) => [file.reference, ids.get(family)])),
  );
  // Another agent may have gone on from a session of a Kimi home or bundle.
  const listedAs = (reference: string): string | undefined => {
    const { containerId } = parseNamespace(parseSessionRef(reference)?.namespace ?? '');
    return idOfStream.get(reference) ?? (sessions.has(containerId) ? containerId : undefined);
  };
  for (const [family, id] of ids) {
    const own = streamCopy(family, id, listedAs, (file) => {
      const damage = damageTo(file);
      diagnostics.push(...damage);
      return damage.length;
    });
    copies.push(own.source);
    const earlier = sessions.get(id);
    sessions.set(id, { nativeId: family.nativeId, choose: () => (earlier ? laterOf(earlier.choose(), own) : own) });
  }
}

/** A home or bundle has a session's other files too, so its copy counts unless the streams go on after it. */
const laterOf = (whole: Candidate, streams: Candidate): Candidate =>
  chooseCopy(streams, whole, {
    // Loose streams have no native lines to go by, and a copy with no time of its own cannot be shown to be behind.
    holds: (copy) => copy === whole && whole.lastWritten() === undefined,
    timeOf: (copy) => Math.max(copy.lastWritten() ?? 0, copy.describe().updatedAt ?? 0),
  }).used;

/** A family that is a copy of one of the earlier readers' sessions gets the ID of that. */
function idsOf(
  families: Family[],
  earlier: Listings['sessions'],
  homeInstallation: string | undefined,
): Map<Family, string> {
  const sharing = groupBy(families, ({ nativeId }) => nativeId);
  const taken = new Set(Array.from(earlier.values(), ({ nativeId }) => nativeId));
  const idOf = ({ nativeId, agentName, installation, qualifier }: Family): string => {
    const qualified = `${nativeId}@${referable(qualifier)}`;
    if (sharing.get(nativeId)?.length !== 1 || earlier.has(qualified)) return qualified;
    if (!taken.has(nativeId)) return nativeId;
    const other = earlier.get(nativeId)?.choose().source;
    const theirs = other?.installation ?? homeInstallation ?? installation;
    return other?.agentName === agentName && theirs === (installation ?? theirs) ? nativeId : qualified;
  };
  return new Map(families.map((family) => [family, idOf(family)]));
}

function streamCopy(
  { nativeId, agentName, installation, members }: Family,
  id: string,
  listedAs: (reference: string) => string | undefined,
  countDamage: (file: StreamFile) => number,
): Candidate<StreamLane[]> {
  const files = members.map(({ file }) => file);
  const streams = members.map(({ agentId, parentId, file: { path, reference, header } }): StreamLane => {
    const { parent } = header;
    if (!parent || (parentId !== undefined && parent.kind === 'subagent'))
      return { agentId, parentId, path, reference, callId: parent?.callId };
    const named = normalReference(parent.session);
    const listed = listedAs(named);
    const forkOf = parent.kind === 'fork' ? (listed ?? parseReference(named)?.sessionId) : undefined;
    const parentSession = { kind: parent.kind, session: listed ?? named, isAbsent: listed === undefined };
    return { agentId, parentId, path, reference, callId: parent.callId, forkOf, parentSession };
  });
  const lanes = members.map(({ agentId, file: { path, size } }) => ({ agentId, path, size }));
  const dir = dirname(lanes[0]?.path ?? '');
  const source: SessionSource<StreamLane[]> = {
    ...{ id, nativeId, agentName, installation, lanes },
    condition: { superseded: 0, repaired: [], damagedStreams: 0 },
    format: 'stream',
    place: streams,
    dir,
    origin: dir,
    key: `${nativeId}/${id}`,
    context: JSON.stringify(streams),
  };
  let known: ReturnType<typeof periodOf> | undefined;
  const period = (): ReturnType<typeof periodOf> => (known ??= periodOf(files));
  return {
    source,
    describe: () => ({
      cwd: files.find(({ header }) => header.cwd)?.header.cwd,
      createdAt: period().first,
      updatedAt: period().last,
    }),
    lastWritten: () => period().last,
    check: () => ({ ...source, condition: { ...source.condition, damagedStreams: sum(files, countDamage) } }),
  };
}
