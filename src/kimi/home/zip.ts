// The archive that `kimi export` writes: a container's contents at the root, beside a manifest.
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Entry } from 'yauzl';
import { groupDigits } from '../../base/diagnostics.js';
import { LIMITS, MiB } from '../../base/limits.js';
import { makeDir, OutputFile } from '../../base/output-file.js';
import { entryAt, inside } from '../../base/paths.js';

/** Unpacks regular files only, and returns the names of the others. Limits are checked before anything is written. */
export async function unzip(path: string, dir: string): Promise<string[]> {
  const { default: yauzl } = await import('yauzl');
  const zip = await yauzl.openPromise(path, { autoClose: false });
  try {
    if (zip.entryCount > LIMITS.zipEntries)
      throw new Error(`has more than the limit of ${groupDigits(LIMITS.zipEntries)} entries`);
    const entries: Entry[] = [];
    let size = 0;
    for await (const entry of zip.eachEntry()) {
      // yauzl holds each entry to its declared size while it inflates.
      size += entry.uncompressedSize;
      if (size > LIMITS.zipBytes)
        throw new Error(`unpacks to more than the limit of ${LIMITS.zipBytes / MiB / 1024} GiB`);
      if (!entry.fileName.endsWith('/')) entries.push(entry);
    }
    for (const entry of entries.filter(isRegular)) {
      const target = inside(dir, entry.fileName.replace(/^\.\//, ''));
      if (entryAt(target)) throw new Error(`holds ${JSON.stringify(entry.fileName)} twice`);
      makeDir(dirname(target));
      using file = new OutputFile(dir);
      let checksum = 0;
      for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
        checksum = crc32(chunk, checksum);
        file.write(chunk);
      }
      if (checksum !== entry.crc32) throw new Error(`${JSON.stringify(entry.fileName)} fails its checksum`);
      file.moveTo(target);
    }
    return entries.filter((entry) => !isRegular(entry)).map((entry) => entry.fileName);
  } finally {
    zip.close();
  }
}

/** By the Unix file type in the upper half of the attributes, which Windows leaves at zero. */
const isRegular = (entry: Entry): boolean => [0, 0o10].includes(entry.externalFileAttributes >>> 28);
