// A lane read back from its stream.
import type { Profile } from '../asr/meta.js';
import { AGENT_LANE, type AsrRecord, type Loss, type Session } from '../asr/model.js';
import { readStream } from '../asr/stream.js';
import { FileError } from '../base/diagnostics.js';
import { LIMITS } from '../base/limits.js';
import type { SourceLine } from '../kimi/journal.js';
import type { LaneContext } from '../kimi/map/context.js';
import type { BundleOptions, StoredContainer, StoredStream } from './manifest.js';
import type { Store } from './store.js';

/** The journal's lines, with their original numbers. */
export function* nativeLines(store: Store, stream: StoredStream, profile: Profile): Generator<SourceLine> {
  const path = store.locate(stream.path);
  let last = 0;
  for (const { native, local, id } of readStream(path, profile)) {
    if (!native) continue;
    const { line: number = 0, redacted } = local ?? {};
    const { bytes, stored } = native;
    if (!Number.isSafeInteger(number) || number <= last || !(bytes ?? stored))
      throw new FileError(path, `record ${id} has no usable native line`);
    last = number;
    if (!stored) yield { number, redacted, bytes: bytes as Buffer };
    else if (stored.size <= LIMITS.lineBytes) yield { number, redacted, bytes: store.readBlob(stored.blob) };
    else yield { number, redacted, bytes: Buffer.alloc(0), overflow: () => store.blobChunks(stored.blob) };
  }
}

/** What the mapper was given when it wrote the stream, recovered from the header and the tail. */
export function storedContext(
  store: Store,
  container: StoredContainer,
  stream: StoredStream,
  options: BundleOptions,
): LaneContext {
  const frame: { header?: Session; tail?: AsrRecord; losses?: Loss[] } = {};
  for (const record of readStream(store.locate(stream.path), options.profile)) {
    if (record.type === 'session') frame.header = record;
    else if (record.type === AGENT_LANE) frame.tail = record;
    else if (record.type === 'session_info' && record.missing) frame.losses = record.missing;
  }
  const { callId, role } = frame.header?.parent ?? {};
  return {
    containerId: container.id,
    installation: options.installation,
    agentId: stream.agentId,
    state: frame.tail?.kimi?.lane?.state,
    stateRedacted: frame.tail?.local?.redacted,
    stateFile: frame.tail?.local?.stateFile,
    cwd: container.cwd,
    spawn: callId === undefined ? undefined : { callId, role },
    files: store.fileSet(container.files),
    losses: new Set(frame.losses?.filter((loss) => loss === 'subagents')),
  };
}
