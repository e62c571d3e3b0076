// The stream files under what was named, each with its header.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { parseManifest, readManifestBytes } from '../../archive/manifest-file.js';
import { Store } from '../../archive/store.js';
import { utcOf } from '../../asr/any-stream.js';
import { checkedLines, readHeader } from '../../asr/checked-lines.js';
import { BUNDLE_MANIFEST, type Session } from '../../asr/model.js';
import { referenceTo } from '../../asr/reference.js';
import { uniqueBy } from '../../base/collections.js';
import { diagnostic, fromError, isFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { walk } from '../../base/paths.js';
import { toMillis } from '../../base/time.js';
import { isStreamInput } from './claim.js';

export interface StreamFile {
  path: string;
  size: number;
  header: Session;
  /** The stream's session, as `referenceTo` spells it. */
  reference: string;
  /** What another producer's manifest says that the file should be. */
  listed?: { sha256: string };
}

export const unfinishedLine = (path: string): Diagnostic =>
  diagnostic('uncommitted-tail', path, 'ends in a line that is not finished, and which is not read');

/** One that has no valid header is named in `diagnostics`, and left out. */
export function streamFilesAt(paths: readonly string[], diagnostics: Diagnostic[]): StreamFile[] {
  const attempt = <T>(path: string, read: () => T[]): T[] => {
    try {
      return read();
    } catch (error) {
      if (!isFileFault(error)) throw error;
      diagnostics.push(fromError('unreadable', path, error));
      return [];
    }
  };
  const open = (path: string, listed?: StreamFile['listed']): StreamFile[] => {
    const header = readHeader(path) as unknown as Session;
    using file = openLines(path);
    if (file.committedSize() < file.size) diagnostics.push(unfinishedLine(path));
    return [{ path, size: file.size, header, reference: referenceTo(header), listed }];
  };
  const inBundle = (root: string): StreamFile[] => {
    const { sessions, faults } = parseManifest(readManifestBytes(root));
    const [fault] = faults;
    if (!fault)
      return sessions.flatMap(({ path, digest }) =>
        attempt(join(root, path), () => open(new Store(root).locate(path), { sha256: digest.value })),
      );
    const message = `${fault.pointer} ${fault.message}; the streams in its folder are read unchecked`.trim();
    diagnostics.push(diagnostic('bundle-damaged', join(root, BUNDLE_MANIFEST), message));
    const found = [...walk(root)].filter(({ entry }) => entry.isFile()).map(({ path }) => join(root, path));
    return found
      .filter((path) => isStreamInput({ path, isNamed: false }))
      .flatMap((path) => attempt(path, () => open(path)));
  };
  const files = paths.flatMap((path) =>
    attempt(path, () => (statSync(path).isDirectory() ? inBundle(path) : open(path))),
  );
  return uniqueBy(
    files.toSorted((a, b) => Number(!a.listed) - Number(!b.listed)),
    ({ path }) => path,
  );
}

/** What a file's lines give, as far as it can be read. Whoever reads its records reports the rest. */
export function* readable<T>(items: Iterable<T>): Generator<T> {
  try {
    yield* items;
  } catch (error) {
    if (!isFileFault(error)) throw error;
  }
}

/** The earliest and the latest time that some streams record. */
export function periodOf(files: readonly StreamFile[]): { first?: number; last?: number } {
  const period: { first?: number; last?: number } = {};
  for (const { path } of files)
    for (const { json = {} } of readable(checkedLines(path)))
      for (const ts of [json.ts, json.startedAt, json.endedAt]) {
        const at = toMillis(utcOf(ts));
        if (at === undefined) continue;
        period.first = Math.min(period.first ?? at, at);
        period.last = Math.max(period.last ?? at, at);
      }
  return period;
}
