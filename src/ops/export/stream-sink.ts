// Writes one lane's records as a stream in the staging folder, and counts them.
import type { StoredStream } from '../../archive/manifest.js';
import type { Store } from '../../archive/store.js';
import { StreamFile, type StreamMark } from '../../archive/stream-file.js';
import type { Profile } from '../../asr/meta.js';
import type { AsrRecord, BlobRef, Loss, Native } from '../../asr/model.js';
import { lossesOf } from '../../asr/profile.js';
import { writeRecord } from '../../asr/stream.js';
import { addCounts } from '../../base/collections.js';
import type { Extent } from '../../base/input-file.js';
import type { SavingSink } from '../../kimi/lines/resume.js';
import type { LaneContext, LaneOutcome } from '../../kimi/map/context.js';
import { mergeRedactions } from '../../redact/cleaner.js';
import { isEmpty, redactionOf, type Redactor } from '../../redact/redactor.js';
import { newTally, type Tally } from '../../redact/text.js';
import type { Summariser } from '../../session/summariser.js';

export interface Target {
  store: Store;
  profile: Profile;
  compress?: boolean;
  /** Absent for a verbatim bundle. */
  redactor?: Redactor;
}

interface Counts {
  tally: Tally;
  losses: Set<Loss>;
  /** Losses that only the writing showed. */
  lateLosses: Set<Loss>;
  blobs: Set<string>;
  records: number;
  gaps: number;
  nativeBytes: number;
}

export interface SavedSink {
  mark: StreamMark;
  counts: Counts;
}

export class StreamSink implements SavingSink<SavedSink>, Disposable {
  readonly #file: StreamFile;
  #counts: Counts = {
    tally: newTally(),
    losses: new Set(),
    lateLosses: new Set(),
    blobs: new Set(),
    records: 0,
    gaps: 0,
    nativeBytes: 0,
  };

  constructor(
    private readonly target: Target,
    private readonly context: LaneContext,
    /** It is given each record too. */
    readonly summariser?: Summariser,
  ) {
    this.#file = new StreamFile(target.store, target.compress);
  }

  /** A sink that has the earlier stream up to where it was saved; nothing if the bundle no longer has that. */
  static reopen(target: Target, context: LaneContext, earlier: StoredStream, saved: SavedSink): StreamSink | undefined {
    const { store } = target;
    if (![...saved.counts.blobs].every((blob) => store.hasBlob(blob))) return undefined;
    const sink = new StreamSink(target, context);
    let isOpen = false;
    try {
      isOpen = sink.#file.continueFrom(store.locate(earlier.path), saved.mark);
    } finally {
      if (!isOpen) sink[Symbol.dispose]();
    }
    if (!isOpen) return undefined;
    sink.#counts = structuredClone(saved.counts);
    for (const loss of saved.counts.lateLosses) context.losses.add(loss);
    return sink;
  }

  /** The size of the journal that the native lines alone would rebuild. */
  get rebuiltSize(): number {
    return this.#counts.nativeBytes;
  }

  save(): SavedSink {
    return { mark: this.#file.mark(), counts: structuredClone(this.#counts) };
  }

  add(record: AsrRecord): void {
    const { native, type } = record;
    if (native) this.#counts.nativeBytes += (native.bytes?.length ?? 0) + 1;
    writeRecord(this.#file, record, this.target.profile, (line) => this.#store(line, record));
    this.summariser?.add(record);
    this.#counts.records++;
    if (record.type === 'gap' && record.reason === 'unparseable') this.#counts.gaps++;
    if (type === 'session' || type === 'session_info')
      for (const loss of lossesOf(record, this.target.profile)) this.#counts.losses.add(loss);

    const { redacted, stateFile } = record.local ?? {};
    if (stateFile) this.#counts.blobs.add(stateFile.blob);
    if (redacted) {
      addCounts(this.#counts.tally.secrets, redacted.secrets);
      this.#counts.tally.signatures += redacted.signatures;
    }
  }

  finish(journal: Extent, uncommittedBytes: number, { unknownTypes }: LaneOutcome): StoredStream {
    return {
      agentId: this.context.agentId,
      ...this.#file.finish(),
      recordCount: this.#counts.records,
      journal,
      uncommittedBytes,
      gaps: this.#counts.gaps,
      secrets: { ...this.#counts.tally.secrets },
      signatures: this.#counts.tally.signatures,
      losses: [...this.#counts.losses].sort(),
      unknownTypes,
      blobs: [...this.#counts.blobs],
    };
  }

  [Symbol.dispose](): void {
    this.#file[Symbol.dispose]();
  }

  #store({ bytes, overflow }: Native, record: AsrRecord): BlobRef {
    const chunks = overflow ? this.#cleaned(overflow(), record) : [bytes as Buffer];
    const ref = this.target.store.putBlob(
      chunks,
      record.type === 'gap' ? 'application/octet-stream' : 'application/json',
    );
    if (overflow) this.#counts.nativeBytes += ref.size;
    this.#counts.blobs.add(ref.blob);
    return ref;
  }

  /** A line past the limit was never held, so it is redacted here, as plain text, on its way to the blob. */
  *#cleaned(chunks: Iterable<Buffer>, record: AsrRecord): Generator<Buffer> {
    const { redactor } = this.target;
    if (!redactor) {
      yield* chunks;
      return;
    }
    const tally = newTally();
    yield* redactor.stream(chunks, tally);
    if (isEmpty(tally)) return;
    record.local = {
      ...record.local,
      redacted: mergeRedactions(record.local?.redacted, redactionOf(tally)),
    };
    this.context.losses.add('secrets');
    this.#counts.lateLosses.add('secrets');
  }
}
