// What an export reads of one container, and a digest that changes when any of it does.
import { join } from 'node:path';
import { sortedBy } from '../base/collections.js';
import { unlessFileFault, type Diagnostic } from '../base/diagnostics.js';
import { extentOf, sha256, type Extent } from '../base/input-file.js';
import { divergedCopies, repairedLanes } from '../kimi/home/backup.js';
import { backupPath, EXPORT_MANIFEST, journalPath, type Container } from '../kimi/home/container.js';
import { isArchivedFile, sideFilesIn } from '../kimi/home/file-listing.js';
import { agentOfJournal, isLogOrCache } from '../kimi/side-files.js';

/** The files that travel as blobs, and the state. A verbatim bundle takes logs, backups and conflict copies too. */
export function sideFilesOf(
  container: Container,
  verbatim: boolean,
  diagnostics: Diagnostic[],
  folders?: string[],
): string[] {
  // A journal that began after the lanes were listed is no side file either, and the next export takes it as a lane.
  const isJournal = (path: string): boolean => path === journalPath(agentOfJournal(path) ?? '');
  const wanted = (path: string): boolean =>
    (verbatim ? !isJournal(path) : isArchivedFile(path)) && !(path === EXPORT_MANIFEST && container.exportManifest);
  const isWorthALook = (folder: string): boolean => {
    const isIt = verbatim || !isLogOrCache(`${folder}/`);
    if (isIt) folders?.push(join(container.dir, folder));
    return isIt;
  };
  folders?.push(container.dir);
  return sideFilesIn(container.dir, wanted, isWorthALook, diagnostics);
}

/** The folders that it looks into go into `folders`. */
export function inputsOf(
  container: Container,
  verbatim: boolean,
  diagnostics: Diagnostic[] = [],
  folders?: string[],
): string[] {
  const journals = [
    ...container.lanes.map(({ agentId }) => journalPath(agentId)),
    ...repairedLanes(container).map(backupPath),
    ...divergedCopies(container).map(({ path }) => path),
  ];
  return [...new Set([...journals, ...sideFilesOf(container, verbatim, diagnostics, folders)])];
}

/** What is known of a container apart from its files. */
export const surroundingsOf = ({ workDirKey, indexRows, exportManifest }: Container): string =>
  JSON.stringify([workDirKey, indexRows, exportManifest]);

export const fingerprintOf = (container: Container, read: ReadonlyMap<string, Extent>): string =>
  sha256(
    surroundingsOf(container) +
      JSON.stringify(sortedBy(read, ([path]) => path).map(([path, extent]) => [path, extent.sha256])),
  );

/** Nothing if some of the container cannot be read. */
export function currentFingerprint(container: Container, verbatim: boolean): string | undefined {
  return unlessFileFault(() => {
    const diagnostics: Diagnostic[] = [];
    const read = new Map(
      inputsOf(container, verbatim, diagnostics).map((path) => [path, extentOf(join(container.dir, path))]),
    );
    return diagnostics.some(({ severity }) => severity === 'error') ? undefined : fingerprintOf(container, read);
  });
}
