// Checkpoints in the cache folder. Each is encrypted with a digest of the journal's bytes before it, so it opens
// only while those bytes are the same, and tells nothing to anyone who does not have them.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { sessionCacheFile } from '../base/cache.js';
import { upsert } from '../base/collections.js';
import { unlessFileFault } from '../base/diagnostics.js';
import { readWhole, type InputFile } from '../base/input-file.js';
import { MiB } from '../base/limits.js';
import { makeDir, replaceFile } from '../base/output-file.js';
import { entryAt, listDir } from '../base/paths.js';
import { BUILD } from '../base/version.js';

/** A lane is worth a checkpoint if it is this long, or has changed since it was last read. */
export const LONG_LANE_BYTES = 8 * MiB;
const BLOCK_BYTES = 4 * MiB;
const KEPT_MS = 14 * 86_400_000;
const [OFFSET_BYTES, IV_BYTES, TAG_BYTES] = [6, 12, 16];
const HEADER_BYTES = OFFSET_BYTES + IV_BYTES + TAG_BYTES;

/** One lane's checkpoint, while its journal is open. One that cannot be read or written costs time, nothing else. */
export class CheckpointFile<Value> {
  readonly #path: string;
  /** The tags of whole blocks, which the old checkpoint and the new one share. */
  readonly #tags = new Map<number, Buffer>();

  /** `place` tells one checkpoint of a session from another, and `conditions` is all else that it depends on. */
  constructor(
    sessionId: string,
    place: unknown,
    private readonly conditions: unknown,
  ) {
    this.#path = sessionCacheFile(sessionId, place);
  }

  load(journal: InputFile): Value | undefined {
    this.#tags.clear();
    const sealed = unlessFileFault(() => readWhole(this.#path));
    const offset = sealed && sealed.length > HEADER_BYTES ? sealed.readUIntLE(0, OFFSET_BYTES) : Infinity;
    if (!sealed || offset > journal.size) return undefined;
    const iv = sealed.subarray(OFFSET_BYTES, OFFSET_BYTES + IV_BYTES);
    const decipher = createDecipheriv('aes-256-gcm', this.#keyAt(journal, offset), iv);
    decipher.setAuthTag(sealed.subarray(OFFSET_BYTES + IV_BYTES, HEADER_BYTES));
    const plain = decipher.update(sealed.subarray(HEADER_BYTES));
    try {
      decipher.final();
    } catch {
      // Its one way to fail, and one with no code: the key is wrong, or the file is damaged.
      return undefined;
    }
    return deserialize(plain) as Value;
  }

  /** Returns the function that saves a value for this place in the journal, which may be closed by then. */
  saverAt(journal: InputFile, offset: number): ((value: Value) => void) | undefined {
    const key = this.#keyAt(journal, offset);
    // The bytes that were mapped may not be those that gave the key.
    if (journal.touched) return undefined;
    return (value) => {
      const [header, iv] = [Buffer.alloc(OFFSET_BYTES), randomBytes(IV_BYTES)];
      header.writeUIntLE(offset, 0, OFFSET_BYTES);
      const cipher = createCipheriv('aes-256-gcm', key, iv);
      const body = [cipher.update(serialize(value)), cipher.final()];
      unlessFileFault(() => {
        makeDir(dirname(this.#path));
        // A folder that gains a file also loses its old ones, so it does not grow without end.
        if (!entryAt(this.#path)) removeOld(dirname(this.#path));
        replaceFile(this.#path, [header, iv, cipher.getAuthTag(), ...body]);
      });
    };
  }

  /** GMAC notices a change as surely as SHA-256 does, unless someone aims at it, and is five times as fast. */
  #keyAt(journal: InputFile, offset: number): Buffer {
    const tagOf = (start: number, end: number): Buffer => {
      const mac = createCipheriv('aes-128-gcm', Buffer.alloc(16), Buffer.alloc(IV_BYTES));
      for (const chunk of journal.chunks(start, end)) mac.setAAD(chunk);
      mac.final();
      return mac.getAuthTag();
    };
    const key = createHash('sha256').update(JSON.stringify([BUILD, this.conditions, offset]));
    for (let start = 0; start < offset; start += BLOCK_BYTES) {
      const end = start + BLOCK_BYTES;
      key.update(end > offset ? tagOf(start, offset) : upsert(this.#tags, start, () => tagOf(start, end)));
    }
    return key.digest();
  }
}

let hasRemovedOld = false;

function removeOld(dir: string): void {
  for (const { name } of hasRemovedOld ? [] : listDir(dir))
    if (Date.now() - (entryAt(join(dir, name))?.mtimeMs ?? Infinity) > KEPT_MS)
      rmSync(join(dir, name), { force: true });
  hasRemovedOld = true;
}
