// The sessions of loose streams, and of other producers' bundles.
import { normalReference, parseReference } from '../../asr/reference.js';
import { Cache, stampOf } from '../../base/cache.js';
import { groupBy, sortedBy, sum } from '../../base/collections.js';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { extentOf } from '../../base/input-file.js';
import { referable, type Candidate, type FindContext, type Listings } from '../reader.js';
import { chooseStream } from './copies.js';
import { childrenNamedIn, familiesOf, type Family } from './families.js';
import { periodOf, streamFilesAt, type StreamFile } from './files.js';
import type { StreamLane, StreamPlace } from './lanes.js';

export function listStreams(sessions: Listings, context: FindContext): void {
  const { paths, sources, options, diagnostics } = context;
  if (options.superseded !== undefined) return;
  const copies = groupBy(streamFilesAt(paths, diagnostics), ({ reference }) => reference);
  const files = sortedBy(
    Array.from(copies.values(), (all) => chooseStream(all, diagnostics)),
    ({ reference }) => reference,
  );

  // Either of these takes a reading of the whole file.
  const cache = options.cache === false ? undefined : new Cache<string[]>('streams', sources.roots);
  const remembered = (kind: string, { path }: StreamFile, find: () => string[]): string[] => {
    const [key, stamp] = [`${kind} ${path}`, cache && stampOf([path])];
    const value = cache?.get(key, stamp) ?? find();
    if (value !== cache?.get(key, stamp)) cache?.set(key, stamp, value);
    return value;
  };
  const present = new Set(files.map(({ path }) => path));
  context.onClose(() => cache?.save((key) => present.has(key.slice(key.indexOf(' ') + 1))));
  const damageTo = (file: StreamFile): Diagnostic[] => {
    const { listed, path } = file;
    if (!listed || remembered('digest', file, () => [extentOf(path).sha256])[0] === listed.sha256) return [];
    return [
      diagnostic(
        'bundle-damaged',
        path,
        'does not match its SHA-256 digest, so what is shown of it may be partial or wrong',
      ),
    ];
  };

  const families = familiesOf(files, (file) => remembered('children', file, () => childrenNamedIn(file)));
  const ids = idsOf(families, sessions, options.homeInstallation);
  const idOfStream = new Map(
    families.flatMap((family) => family.members.map(({ file }) => [file.reference, ids.get(family)])),
  );
  for (const [family, id] of ids) {
    const own = streamCopy(family, id, idOfStream, (file) => {
      const damage = damageTo(file);
      diagnostics.push(...damage);
      return damage.length;
    });
    const earlier = sessions.get(id);
    sessions.set(id, { nativeId: family.nativeId, choose: () => (earlier ? laterOf(earlier.choose(), own) : own) });
  }
}

/** A home or bundle has a session's other files too, so its copy counts unless the streams go on after it. */
const laterOf = (whole: Candidate, streams: Candidate): Candidate =>
  (streams.lastWritten() ?? 0) > Math.max(whole.lastWritten() ?? Infinity, whole.describe().updatedAt ?? 0)
    ? streams
    : whole;

/** A family that is a copy of one of the earlier readers' sessions gets the ID of that. */
function idsOf(families: Family[], earlier: Listings, homeInstallation: string | undefined): Map<Family, string> {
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
  idOfStream: ReadonlyMap<string, string | undefined>,
  countDamage: (file: StreamFile) => number,
): Candidate<StreamPlace> {
  const files = members.map(({ file }) => file);
  const streams = members.map(({ agentId, parentId, file: { path, reference, header } }): StreamLane => {
    const source = header.parent?.kind === 'fork' ? header.parent.session : undefined;
    const forkOf = source && (idOfStream.get(normalReference(source)) ?? parseReference(source)?.sessionId);
    return { agentId, parentId, path, reference, callId: header.parent?.callId, forkOf };
  });
  const lanes = members.map(({ agentId, file: { path, size } }) => ({ agentId, path, size }));
  const source = {
    id,
    nativeId,
    agentName,
    installation,
    lanes,
    format: 'stream',
    place: { streams, damagedStreams: 0 },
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
    check: () => ({ ...source, place: { streams, damagedStreams: sum(files, countDamage) } }),
  };
}
