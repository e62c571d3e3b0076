// What a bundle keeps of a session and the home, which is read in its place, has lost.
import { join } from 'node:path';
import { originalOf, type StoredContainer } from '../../archive/manifest.js';
import { entryAt } from '../../base/paths.js';
import type { Container } from '../../kimi/home/container.js';
import { isHistoryFile } from '../../kimi/side-files.js';
import type { DigestCheck } from './digest-check.js';

/** All of it counts as superseded. Nothing if the home lacks nothing. */
export function remnantOf(stored: StoredContainer, live: Container, digests: DigestCheck): StoredContainer | undefined {
  const superseded = [...stored.superseded, ...stored.streams.filter((stream) => !digests.journalHolds(live, stream))];
  const lost = stored.files.filter(
    (file) => isHistoryFile(file.path) && entryAt(join(live.dir, file.path))?.size !== originalOf(file).size,
  );
  const supersededFiles = [...stored.supersededFiles, ...lost];
  if (superseded.length + supersededFiles.length === 0) return undefined;
  return { ...stored, streams: [], files: [], superseded, supersededFiles };
}
