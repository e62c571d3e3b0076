import type { AsrRecord } from '../asr/model.js';

/** Takes a lane's records in order. */
export interface RecordSink {
  add(record: AsrRecord): void;
}
