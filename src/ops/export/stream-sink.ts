// Writes one lane's records as a stream in the staging folder, and counts them.
import { createHash } from 'node:crypto';
import type { StoredStream } from '../../archive/manifest.js';
import { stagedPath } from '../../archive/staging.js';
import type { Store } from '../../archive/store.js';
import type { Profile } from '../../asr/meta.js';
import type { AsrRecord, BlobRef, Loss, Native } from '../../asr/model.js';
import { lossesOf } from '../../asr/profile.js';
import { writeRecord } from '../../asr/stream.js';
import { addCounts } from '../../base/collections.js';
import type { Extent } from '../../base/input-file.js';
import type { OutputFile } from '../../base/output-file.js';
import type { Sink } from '../../kimi/lines/lane.js';
import type { LaneContext, LaneOutcome } from '../../kimi/map/context.js';
import { mergeRedactions } from '../../redact/cleaner.js';
import { isEmpty, redactionOf, type Redactor } from '../../redact/redactor.js';
import { newTally } from '../../redact/text.js';

export interface Target {
  store: Store;
  profile: Profile;
  /** Absent for a verbatim bundle. */
  redactor?: Redactor;
}

export class StreamSink implements Sink, Disposable {
  readonly #file: OutputFile;
  readonly #tally = newTally();
  readonly #losses = new Set<Loss>();
  readonly #blobs = new Set<string>();
  #records = 0;
  #gaps = 0;
  #nativeBytes = 0;

  constructor(
    private readonly target: Target,
    private readonly context: LaneContext,
  ) {
    this.#file = target.store.stage();
  }

  /** The size of the journal that the native lines alone would rebuild. */
  get rebuiltSize(): number {
    return this.#nativeBytes;
  }

  add(record: AsrRecord): void {
    const { native, type } = record;
    if (native) this.#nativeBytes += (native.bytes?.length ?? 0) + 1;
    writeRecord(this.#file, record, this.target.profile, (line) => this.#store(line, record));
    this.#records++;
    if (type === 'gap') this.#gaps++;
    if (type === 'session' || type === 'session_info')
      for (const loss of lossesOf(record, this.target.profile)) this.#losses.add(loss);

    const { redacted, stateFile } = record.local ?? {};
    if (stateFile) this.#blobs.add(stateFile.blob);
    if (redacted) {
      addCounts(this.#tally.secrets, redacted.secrets);
      this.#tally.signatures += redacted.signatures;
    }
  }

  finish(journal: Extent, uncommittedBytes: number, { unknownTypes }: LaneOutcome): StoredStream {
    const { size, sha256 } = this.#file.end();
    this.#file.keep();
    return {
      agentId: this.context.agentId,
      path: stagedPath(this.#file),
      sha256,
      recordCount: this.#records,
      size,
      journal,
      uncommittedBytes,
      gaps: this.#gaps,
      secrets: { ...this.#tally.secrets },
      signatures: this.#tally.signatures,
      losses: [...this.#losses].sort(),
      unknownTypes,
      blobs: [...this.#blobs],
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
    if (overflow) this.#nativeBytes += ref.size;
    this.#blobs.add(ref.blob);
    return ref;
  }

  /** A line past the limit was never held, so it is redacted here, as plain text, on its way to the blob. */
  *#cleaned(chunks: Iterable<Buffer>, record: AsrRecord): Generator<Buffer> {
    const { redactor } = this.target;
    if (!redactor) {
      yield* chunks;
      return;
    }
    const [tally, original] = [newTally(), createHash('sha256')];
    yield* redactor.stream(hashing(chunks, original), tally);
    if (isEmpty(tally)) return;
    record.local = {
      ...record.local,
      redacted: mergeRedactions(record.local?.redacted, redactionOf(tally, original.digest('hex'))),
    };
    this.context.losses.add('secrets');
  }
}

export function* hashing(chunks: Iterable<Buffer>, hash: { update(chunk: Buffer): unknown }): Generator<Buffer> {
  for (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
}
