// The streams of a bundle's session as records.
import type { StoredStream } from '../../archive/manifest.js';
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
import type { OpenLane, OpenOptions } from '../reader.js';
import { nativeLines, storedContext } from '../stored-lane.js';
import { hasPassed, type StoredCopy } from './stored-copy.js';

export function openStored(
  stored: StoredCopy,
  { redactor, standalone }: OpenOptions,
  diagnostics: Diagnostic[],
): OpenLane[] {
  return mainFirst(stored.container.streams).map((stream): OpenLane => {
    const lane = { agentId: stream.agentId, path: stored.root };
    if ((redactor && !hasPassed(stored, redactor)) || lacksNotes(stored)) {
      const input = (): LaneInput => cleanedLane(stored, stream, redactor);
      return { ...lane, records: () => streamLane(input()), fill: (open) => convertLane(input(), open).sink };
    }
    const all = (): Iterable<AsrRecord> => readStream(inside(stored.root, stream.path), stored.options.profile);
    // The session is marked incomplete already, and this may be the only copy of it.
    const records = stored.damagedStreams > 0 ? (): Iterable<AsrRecord> => upToDamage(all(), diagnostics) : all;
    return { ...lane, records: standalone ? () => withParsedLines(records()) : records };
  });
}

/** Views rest on our notes, of which an earlier build wrote fewer. A damaged stream cannot be mapped again. */
const lacksNotes = ({ container: { build, writtenBy }, damagedStreams }: StoredCopy): boolean =>
  build !== STREAM_BUILD && damagedStreams === 0 && !isNewerVersion(writtenBy);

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
  { root, options, container }: StoredCopy,
  stream: StoredStream,
  redactor: Redactor | undefined,
): LaneInput {
  const store = new Store(root);
  const context = storedContext(store, container, stream, options);
  const { cwd, state, spawn } = context;
  return {
    context: redactor
      ? { ...context, ...redactor.value({ cwd }), state: redactor.value(state), spawn: redactor.value(spawn) }
      : context,
    lines: () => nativeLines(store, stream, options.profile),
    clean: redactor?.clean,
  };
}
