// The files that a journal names. One that the container lacks is a declared loss.
import type { Loss } from '../../asr/model.js';
import type { FileSet } from '../side-files.js';

/** A stored path is absolute, and goes stale when a home is copied or a session forked. Only its end holds. */
const IN_CONTAINER =
  /\/(attachments|media-originals|media|agents\/[^/]+\/(?:tool-results|tasks|plan|file-history))\/((?:[^/]+\/)?[^/]+)$/;
const PATH_END = 1024;

export function pathInContainer(recordedPath: string): string | undefined {
  const [, folder, name] = IN_CONTAINER.exec(`/${recordedPath.slice(-PATH_END).replaceAll('\\', '/')}`) ?? [];
  return folder && `${folder}/${name}`;
}

export class NamedFiles {
  constructor(
    private readonly files: FileSet | undefined,
    private readonly losses: Set<Loss>,
  ) {}

  /** A path outside the container is never followed, so that file is lost too. */
  lacks(recordedPath: string): boolean {
    if (!this.files) return false;
    const path = pathInContainer(recordedPath);
    return path === undefined || !this.files.has(path);
  }

  expect(recordedPath: string | undefined, loss: Loss): void {
    if (recordedPath !== undefined && !this.losses.has(loss) && this.lacks(recordedPath)) this.losses.add(loss);
  }

  /** The note about a shrunk image says where its original is. */
  expectOriginals(text: string): void {
    for (const [, path] of text.matchAll(
      /The uncompressed original (?:is saved at "(.{1,1024}?)"; |was not preserved)/g,
    ))
      this.expect(path ?? '', 'media');
  }
}
