// Where to go on in a growing lane. A checkpoint is sealed with the private key and a digest of the journal's bytes
// before it, so it opens only while those bytes are the same. It holds nothing that the lane does not.
import { createCipheriv, createHash } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import { cacheFile, writeCacheFile } from '../base/cache.js';
import { upsert } from '../base/collections.js';
import { unlessFileFault } from '../base/diagnostics.js';
import { readWhole, type InputFile } from '../base/input-file.js';
import { LIMITS, MiB } from '../base/limits.js';
import { seal, unseal } from '../base/private-key.js';
import { BUILD } from '../base/version.js';

/** A lane that has not been seen to grow will hardly be read again, so it must be much longer. */
export const isWorthCheckpoint = (size: number, hasGrown: boolean): boolean =>
  size >= (hasGrown ? 1 : 8) * LIMITS.checkpointBytes;

const BLOCK_BYTES = 4 * MiB;
const OFFSET_BYTES = 6;

/** One lane's checkpoint, while its journal is open. One that cannot be read or written costs time, nothing else. */
export class CheckpointFile<Value> {
  readonly #path: string;
  /** The tags of whole blocks, which the old checkpoint and the new one share. */
  readonly #tags = new Map<number, Buffer>();

  /** `purpose` tells one checkpoint of a lane from another, and `conditions` is all else that it depends on. */
  constructor(
    sessionId: string,
    private readonly journal: InputFile,
    purpose: unknown,
    private readonly conditions: unknown,
  ) {
    this.#path = cacheFile('checkpoints', sessionId, [journal.path, purpose]);
  }

  load(): Value | undefined {
    const file = unlessFileFault(() => readWhole(this.#path));
    const offset = file && file.length > OFFSET_BYTES ? file.readUIntLE(0, OFFSET_BYTES) : Infinity;
    if (!file || offset > this.journal.size) return undefined;
    const bytes = unseal(file.subarray(OFFSET_BYTES), this.#conditionsAt(offset));
    return bytes && (deserialize(bytes) as Value);
  }

  save(offset: number, value: Value): void {
    const conditions = this.#conditionsAt(offset);
    // The bytes that were mapped may not be those that gave the digest.
    if (this.journal.touched) return;
    const header = Buffer.alloc(OFFSET_BYTES);
    header.writeUIntLE(offset, 0, OFFSET_BYTES);
    writeCacheFile(this.#path, [header, ...seal(serialize(value), conditions)]);
  }

  /** GMAC notices a change as surely as SHA-256 does, unless someone aims at it, and is five times as fast. */
  #conditionsAt(offset: number): string {
    const tagOf = (start: number, end: number): Buffer => {
      const mac = createCipheriv('aes-128-gcm', Buffer.alloc(16), Buffer.alloc(12));
      for (const chunk of this.journal.chunks(start, end)) mac.setAAD(chunk);
      mac.final();
      return mac.getAuthTag();
    };
    const hash = createHash('sha256').update(JSON.stringify([BUILD, this.conditions, offset]));
    for (let start = 0; start < offset; start += BLOCK_BYTES) {
      const end = start + BLOCK_BYTES;
      hash.update(end > offset ? tagOf(start, offset) : upsert(this.#tags, start, () => tagOf(start, end)));
    }
    return hash.digest('hex');
  }
}
