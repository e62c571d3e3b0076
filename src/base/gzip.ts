// Gzip in members of a fixed plain size. Each states its own length, so a file can be read from any place,
// and can grow without being compressed again. Any gzip tool reads such a file as one.
import { constants, crc32, deflateRawSync, gunzipSync } from 'node:zlib';
import { FileError } from './diagnostics.js';
import { InputFile, type LineOptions, type RawLine } from './input-file.js';
import { MiB } from './limits.js';

export const MEMBER_BYTES = MiB / 2;
/** Higher levels take twice as long, and save a tenth. */
const LEVEL = 4;
/** Deflate with an extra field, no time and no system. The field, `KA`, is four bytes long and follows. */
const HEAD = Buffer.from('1f8b08040000000000ff08004b410400', 'hex');
const [HEADER_BYTES, TRAILER_BYTES] = [HEAD.length + 4, 8];

export function gzipMember(plain: Uint8Array): Buffer {
  const member = Buffer.concat([
    HEAD,
    Buffer.alloc(4),
    deflateRawSync(plain, { level: LEVEL }),
    Buffer.alloc(TRAILER_BYTES),
  ]);
  member.writeUInt32LE(member.length, HEAD.length);
  member.writeUInt32LE(crc32(plain), member.length - TRAILER_BYTES);
  member.writeUInt32LE(plain.length, member.length - 4);
  return member;
}

interface Member {
  start: number;
  end: number;
  plainStart: number;
  plainEnd: number;
  isCut?: boolean;
}

/** A gzip file as the text that it holds. Reading a damaged member throws `FileError`, as does reading to a cut end. */
class GzipFile extends InputFile {
  declare size: number;
  readonly #members: Member[] = [];
  #last?: { member: Member; plain: Buffer };

  constructor(path: string) {
    super(path);
    const packedSize = this.size;
    this.size = 0;
    for (let start = 0; start < packedSize;) {
      const head = super.read(start, Math.min(start + HEADER_BYTES, packedSize));
      const isOurs = head.length === HEADER_BYTES && head.subarray(0, HEAD.length).equals(HEAD);
      const length = isOurs ? head.readUInt32LE(HEAD.length) : 0;
      const isWhole = length > HEADER_BYTES + TRAILER_BYTES && start + length <= packedSize;
      const member = { start, end: isWhole ? start + length : packedSize, plainStart: this.size, plainEnd: this.size };
      const stated = isWhole ? super.read(member.end - 4, member.end).readUInt32LE() : Infinity;
      member.plainEnd += stated <= MEMBER_BYTES ? stated : this.#measure(member);
      this.#members.push(member);
      [start, this.size] = [member.end, member.plainEnd];
    }
  }

  override read(start: number, end: number, into: Buffer = Buffer.allocUnsafe(end - start)): Buffer {
    for (const member of this.#members) {
      if (member.plainEnd <= start || member.plainStart >= end) continue;
      const from = Math.max(start, member.plainStart);
      this.#plainOf(member).copy(
        into,
        from - start,
        from - member.plainStart,
        Math.min(end, member.plainEnd) - member.plainStart,
      );
    }
    return into.subarray(0, end - start);
  }

  override *chunks(start?: number, end = this.size, overlap?: number, into?: Buffer): Generator<Buffer> {
    yield* super.chunks(start, end, overlap, into);
    if (end === this.size) this.#refuseCutEnd();
  }

  override *lines(options?: LineOptions): Generator<RawLine> {
    yield* super.lines(options);
    this.#refuseCutEnd();
  }

  #refuseCutEnd(): void {
    if (this.#members.at(-1)?.isCut) throw new FileError(this.path, 'cannot be unpacked to its end: it is cut short');
  }

  /** Another tool's gzip has to be unpacked whole. One that is damaged gets a size, so that reading it fails. */
  #measure(member: Member): number {
    try {
      return this.#plainOf(member).length;
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      if (member.isCut) return 1;
      // Without the demand that it ends properly, a member that was only cut gives all that it has left.
      member.isCut = true;
      return this.#measure(member);
    }
  }

  #plainOf(member: Member): Buffer {
    if (this.#last?.member === member) return this.#last.plain;
    const packed = super.read(member.start, member.end);
    const finishFlush = member.isCut ? constants.Z_SYNC_FLUSH : constants.Z_FINISH;
    try {
      this.#last = { member, plain: gunzipSync(packed, { chunkSize: MEMBER_BYTES + 1, finishFlush }) };
    } catch (error) {
      throw new FileError(this.path, `cannot be unpacked from byte ${member.start} on: ${(error as Error).message}`);
    }
    return this.#last.plain;
  }
}

/** Opens a file of JSON lines, which may be compressed. No such line begins as gzip does. */
export function openLines(path: string): InputFile {
  const file = new InputFile(path);
  if (file.size < 2 || file.read(0, 2).readUInt16BE() !== HEAD.readUInt16BE()) return file;
  file[Symbol.dispose]();
  return new GzipFile(path);
}
