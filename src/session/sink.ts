import type { AsrRecord, Session } from '../asr/model.js';
import { PRODUCER } from '../base/version.js';

/** Takes a lane's records in order. */
export interface RecordSink {
  add(record: AsrRecord): void;
}

/** Whether a stream is another program's, and so has none of our notes and no closing record. */
export const isForeign = (header: Session): boolean => header.producer.name !== PRODUCER;
