// The folder in which the work goes on.
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import type { PathMap } from '../../base/path-map.js';
import { realPath } from '../../base/paths.js';
import { isAtOrBelow } from '../../base/recorded-path.js';
import { shellWord } from '../../base/shell-words.js';
import { isFolderHere, PARTLY_REDACTED, pathHider, projectMapper } from '../../ops/move.js';
import { MARKER_START } from '../../redact/marker.js';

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

  const ledInto = ([from, to]: [string, string]): boolean =>
    projectMapper({ [from]: to })(recorded) === mapped && isAtOrBelow(to, from) && isAtOrBelow(recorded, realPath(to));
  if (Object.entries(map).some(ledInto)) return staysIn(recorded);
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

/** A folder that the map names has not been through redaction, as one from a session has. */
export function shownPlace({ cwd, diagnostics }: ProjectPlace, rules: readonly string[] | undefined): ProjectPlace {
  const hide = pathHider(rules);
  const said = diagnostics.map((entry) => ({ ...entry, file: hide(entry.file), message: hide(entry.message) }));
  return { cwd: hide(cwd), diagnostics: said };
}

/** `recorded` is the folder as the session has it now. */
export function folderWarnings(cwd: string, recorded: string): Diagnostic[] {
  if (isFolderHere(cwd)) return [];
  if (cwd.includes(MARKER_START)) return [diagnostic('not-resumable', cwd, PARTLY_REDACTED)];
  const remedy = `if the project has moved, add --map ${shellWord(recorded)}=<its folder>`;
  return [diagnostic('not-resumable', cwd, `is no folder here, so the command will fail; ${remedy}`)];
}
