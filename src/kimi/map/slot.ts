import {
  SALVAGED,
  VENDOR_RECORD,
  type AsrRecord,
  type Native,
  type Notes,
  type Repo,
  type SessionInfo,
} from '../../asr/model.js';
import { toTimestamp } from '../../base/time.js';

/** A record before it has a place in the stream. */
export type Body<R extends AsrRecord = AsrRecord> = R extends unknown ? Omit<R, 'id'> : never;

/** One native record's place in the stream: the record that its line rides on, then those derived from it. */
export class Slot {
  /** A loop event has a step, whose inference is known only when the step closes. */
  step?: { turnId?: string; inferenceId?: string };
  turnId?: string;
  copiedFrom?: { session: string };
  /** These notes go on every record of the slot. */
  shared?: Notes;
  /** These notes go on the record that the line rides on. */
  readonly notes: Notes = {};
  #ts?: string;
  #own?: AsrRecord;
  readonly #derived: AsrRecord[] = [];
  #repos?: SessionInfo;

  constructor(
    readonly id: string,
    readonly line: number,
    private readonly millis: number | undefined,
    private readonly native: Native | undefined,
  ) {}

  get ts(): string | undefined {
    return (this.#ts ??= toTimestamp(this.millis));
  }

  /** Makes the line ride on this record, in place of a vendor record. Any further one is derived. */
  project<B extends Body>(body: B, id?: string): B & { id: string } {
    if (this.#own) return this.derive(body, id);
    const record = this.#place(body, id ?? this.id);
    this.#own = record;
    return record;
  }

  derive<B extends Body>(body: B, id = `${this.id}.${this.#derived.length + 1}`): B & { id: string } {
    const record = this.#place(body, id);
    this.#derived.push(record);
    return record;
  }

  /** Lists repositories in one record after all the others, whose IDs so stay as they are. */
  listRepos(repos: Repo[]): void {
    this.#repos ??= this.#place<Body<SessionInfo>>({ type: 'session_info' }, `${this.id}.repos`);
    this.#repos.repos = [...(this.#repos.repos ?? []), ...repos];
  }

  finish(into: AsrRecord[]): void {
    const own = this.#own ?? this.#vendorRecord();
    if (own) {
      own.native = this.native;
      own.local = own.local ? { ...this.notes, ...own.local } : this.notes;
      into.push(this.#complete(own));
    }
    for (const record of this.#derived) into.push(this.#complete(record));
    if (this.#repos) into.push(this.#complete(this.#repos));
  }

  /** Makes no record where it would have nothing to carry. */
  #vendorRecord(): AsrRecord | undefined {
    const isSalvaged = this.shared?.salvaged;
    if (!this.native && !isSalvaged && Object.keys(this.notes).length === 1) return undefined;
    return { type: isSalvaged ? SALVAGED : VENDOR_RECORD, id: this.id, ts: this.ts };
  }

  #place<B extends Body>(body: B, id: string): B & { id: string } {
    return Object.assign({ type: body.type, id, ts: this.ts }, body);
  }

  #complete(record: AsrRecord): AsrRecord {
    const turnId = this.turnId ?? this.step?.turnId;
    if (turnId !== undefined) record.turnId ??= turnId;
    if (this.step?.inferenceId !== undefined && record.type !== 'inference') record.inferenceId = this.step.inferenceId;
    if (this.copiedFrom) record.copiedFrom = this.copiedFrom;
    if (this.shared) record.local = { ...record.local, ...this.shared };
    return record;
  }
}
