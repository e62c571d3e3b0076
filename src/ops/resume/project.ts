// Decides in which folder the work goes on.
import { diagnostic, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import type { PathMap } from '../../base/path-map.js';
import { realPath } from '../../base/paths.js';
import { asAbsolutePath, isAtOrBelow } from '../../base/recorded-path.js';
import { shellWord } from '../../base/shell-words.js';
import { isRedactionOf } from '../../kimi/redaction/redaction-of.js';
import type { RedactOptions } from '../../redact/known.js';
import { MARKER_START } from '../../redact/marker.js';
import { isFolderHere, PARTLY_REDACTED, pathHider, projectMapper } from '../move.js';

export interface ProjectPlace {
  cwd: string;
  diagnostics: Diagnostic[];
}

export const staysIn = (cwd: string, why?: string): ProjectPlace => ({
  cwd,
  diagnostics: why === undefined ? [] : [diagnostic('not-moved', cwd, `stays the session's folder: ${why}`)],
});

/**
 * An entry of the settings stays after a move, and must not send a session on from `/a/b` to `/a/b/b`, or back and forth.
 * `earlier` are the projects that the session has belonged to.
 */
export function placeOfProject(recorded: string, map: PathMap = {}, earlier: readonly string[] = []): ProjectPlace {
  const mapper = projectMapper(map);
  const mapped = mapper(recorded) ?? recorded;
  if (mapped === recorded || !isFolderHere(recorded)) return { cwd: mapped, diagnostics: [] };

  const hasLedHere = ([from, to]: [string, string]): boolean =>
    projectMapper({ [from]: to })(recorded) === mapped && isAtOrBelow(to, from) && isAtOrBelow(recorded, realPath(to));
  if (Object.entries(map).some(hasLedHere)) return staysIn(recorded);
  const origin = earlier.find((project) => mapper(project) === recorded);
  if (origin !== undefined)
    return staysIn(
      recorded,
      `the map has brought it here from ${origin}; to move it on to ${mapped}, leave that entry out`,
    );
  return isFolderHere(mapped)
    ? { cwd: mapped, diagnostics: [] }
    : staysIn(recorded, `the map leads to ${mapped}, which is no folder`);
}

/** A session that records no project goes on in the current folder. */
export function placeOfNewSession(project: string | null, map: PathMap | undefined): ProjectPlace {
  const recorded = asAbsolutePath(project);
  return recorded === undefined ? staysIn(process.cwd()) : placeOfProject(recorded, map);
}

/** Kimi files a session by its project's real path, for which neither a link nor a marker can stand. */
export function realFolderOf(cwd: string): string {
  if (!cwd.includes(MARKER_START)) return isFolderHere(cwd) ? realPath(cwd) : cwd;
  if (isRedactionOf(cwd, process.cwd())) return process.cwd();
  throw new UsageError(`the project ${cwd} is partly redacted; run this in its folder, or add ${mapFlag(cwd)}`);
}

const mapFlag = (recorded: string): string => `--map ${shellWord(recorded)}=<its folder>`;

/** A folder that the map names has not been through redaction, as one from a session has. */
export function redactPlace({ cwd, diagnostics }: ProjectPlace, rules: RedactOptions): ProjectPlace {
  const hide = pathHider(rules);
  const message = diagnostics.map((entry) => ({ ...entry, file: hide(entry.file), message: hide(entry.message) }));
  return { cwd: hide(cwd), diagnostics: message };
}

/** `recorded` is the folder as the session has it now. `newId` names a session that was just made, and can be moved. */
export function folderWarnings(cwd: string, recorded: string, newId?: string): Diagnostic[] {
  if (isFolderHere(cwd)) return [];
  if (cwd.includes(MARKER_START)) return [diagnostic('not-resumable', cwd, PARTLY_REDACTED)];
  const remedy = `if the project has moved, ${newId === undefined ? 'add' : `run kimi-asr resume ${newId}`} ${mapFlag(recorded)}`;
  return [diagnostic('not-resumable', cwd, `is no folder here, so the command will fail; ${remedy}`)];
}
