// The streams of a bundle's session as records.
import { blobPath, type StoredStream } from '../../archive/manifest.js';
import { Store } from '../../archive/store.js';
import type { AsrRecord } from '../../asr/model.js';
import { mainFirst } from '../../asr/reference.js';
import { readStream } from '../../asr/stream.js';
import { FileError, fromError, type Diagnostic } from '../../base/diagnostics.js';
import { asObject, tryParse } from '../../base/json.js';
import { inside } from '../../base/paths.js';
import { isNewerVersion, STREAM_BUILD } from '../../base/version.js';
import { convertLane, streamLane, type LaneInput } from '../../kimi/lines/lane.js';
import { annotate, type ContextItem } from '../../kimi/map/annotate.js';
import type { Redactor } from '../../redact/redactor.js';
import { needsScan, type LaneReading, type OpenLane, type SessionSource } from '../reader.js';
import { cleanContext, fileMayChange, nativeLines, storedContext } from '../stored-lane.js';
import type { StoredCopy } from './stored-copy.js';

export function openStored(
  source: SessionSource<StoredCopy>,
  { redactor, standalone }: LaneReading,
  diagnostics: Diagnostic[],
): OpenLane[] {
  const { dir, place, condition } = source;
  return mainFirst(place.container.streams).map((stream): OpenLane => {
    const lane = { agentId: stream.agentId, path: dir, uncommittedBytes: () => stream.uncommittedBytes };
    let isAsStored: boolean | undefined;
    const cleaned = (): LaneInput | undefined => {
      isAsStored ??= !lacksNotes(source) && !(redactor && needsRedacting(source, stream, redactor));
      return isAsStored ? undefined : cleanedLane(source, stream, redactor);
    };
    const stored = (): Iterable<AsrRecord> => {
      const all = readStream(inside(dir, stream.path), place.options.profile);
      // The session is marked incomplete already, and this may be the only copy of it.
      const records = condition.damagedStreams > 0 ? upToDamage(all, diagnostics) : all;
      return standalone ? withParsedLines(records) : records;
    };
    return {
      ...lane,
      records() {
        const input = cleaned();
        return input ? streamLane(input) : stored();
      },
      fill(open) {
        const input = cleaned();
        return input && convertLane(input, open).sink;
      },
    };
  });
}

/** Views rest on our notes, of which an earlier build wrote fewer. A damaged stream cannot be mapped again. */
const lacksNotes = ({ place: { container }, condition }: SessionSource<StoredCopy>): boolean =>
  container.build !== STREAM_BUILD && condition.damagedStreams === 0 && !isNewerVersion(container.writtenBy);

/** A stream that has passed the rules may still hold a value that has become known since. */
function needsRedacting(source: SessionSource<StoredCopy>, stream: StoredStream, redactor: Redactor): boolean {
  if (needsScan(redactor.known)(source)) return true;
  const paths = [stream.path, ...stream.blobs.map(blobPath)];
  return paths.some((path) => fileMayChange(inside(source.dir, path), redactor));
}

function* upToDamage(records: Iterable<AsrRecord>, diagnostics: Diagnostic[]): Generator<AsrRecord> {
  let hasRecord = false;
  const context: ContextItem[] = [];
  try {
    for (const record of records) {
      hasRecord = true;
      annotate(record, context);
      yield record;
    }
  } catch (error) {
    if (!hasRecord || !(error instanceof FileError)) throw error;
    diagnostics.push(fromError('unreadable', error.path, error));
  }
}

function* withParsedLines(records: Iterable<AsrRecord>): Generator<AsrRecord> {
  for (const record of records) {
    const { native } = record;
    if (native?.bytes) native.record = asObject(tryParse(native.bytes.toString()));
    yield record;
  }
}

/** A stream is redacted in its native lines and mapped again, so that it reads just as its journal would. */
function cleanedLane(
  { dir, place: { options, container } }: SessionSource<StoredCopy>,
  stream: StoredStream,
  redactor: Redactor | undefined,
): LaneInput {
  const store = new Store(dir);
  const context = storedContext(store, container, stream, options);
  return {
    context: redactor ? cleanContext(context, { store, container, options }, redactor) : context,
    lines: () => nativeLines(store, stream, options.profile),
    clean: redactor?.clean,
  };
}
