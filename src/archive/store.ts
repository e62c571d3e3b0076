// The files of a bundle, for a worker that reads them or adds to them.
import { dirname, join } from 'node:path';
import type { BlobRef } from '../asr/model.js';
import { FileError } from '../base/diagnostics.js';
import { extentOf, InputFile, readWhole } from '../base/input-file.js';
import { makeDir, OutputFile } from '../base/output-file.js';
import { entryAt, inside } from '../base/paths.js';
import { blobPath, hexOf, type StoredStream } from './manifest.js';
import { noteRemovable, STAGING } from './staging.js';

export class Store {
  constructor(readonly root: string) {}

  /** The manifest is not trusted to stay inside the bundle. */
  locate(path: string): string {
    return inside(this.root, path);
  }

  stage(): OutputFile {
    return new OutputFile(join(this.root, STAGING), true);
  }

  putBlob(chunks: Iterable<Uint8Array>, mimeType: string): BlobRef {
    using file = this.stage();
    for (const chunk of chunks) file.write(chunk);
    const { size, sha256 } = file.end();
    const blob = `sha256:${sha256}`;
    if (!this.hasBlob(blob)) {
      const target = this.locate(blobPath(blob));
      noteRemovable(this.root, [blobPath(blob)]);
      makeDir(dirname(target));
      // The writer flushes only new files, and this may mend one that the manifest names.
      file.moveTo(target, { durable: entryAt(target) !== undefined });
    }
    return { blob, size, mimeType };
  }

  hasBlob(blob: string): boolean {
    return this.damageTo(blobPath(blob), hexOf(blob)) === undefined;
  }

  hasStream({ path, sha256 }: StoredStream): boolean {
    return this.damageTo(path, sha256) === undefined;
  }

  /** Why a file is not what its digest says, if it is not. */
  damageTo(path: string, sha256: string): Error | undefined {
    try {
      const file = this.locate(path);
      return extentOf(file).sha256 === sha256 ? undefined : new FileError(file, 'does not match its SHA-256 digest');
    } catch (error) {
      return error as Error;
    }
  }

  requireIntact(path: string, sha256: string): void {
    const damage = this.damageTo(path, sha256);
    if (damage) throw damage;
  }

  /** Throws unless the stream, and each blob that it names, is intact. */
  requireWhole({ path, sha256, blobs }: StoredStream): void {
    this.requireIntact(path, sha256);
    for (const blob of blobs) this.requireIntact(blobPath(blob), hexOf(blob));
  }

  readBlob(blob: string, limit?: number): Buffer {
    return readWhole(this.locate(blobPath(blob)), limit);
  }

  *blobChunks(blob: string): Generator<Buffer> {
    using file = new InputFile(this.locate(blobPath(blob)));
    yield* file.chunks();
  }
}
