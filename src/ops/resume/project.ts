// Decides in which folder the work goes on, and moves a session of a home there.
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import type { PathMap } from '../../base/path-map.js';
import { realPath } from '../../base/paths.js';
import { isAtOrBelow } from '../../base/recorded-path.js';
import { shellWord } from '../../base/shell-words.js';
import type { RedactOptions } from '../../redact/known.js';
import { MARKER_START } from '../../redact/marker.js';
import { isFolderHere, PARTLY_REDACTED, pathHider, projectMapper } from '../move.js';
import { moveInHome, readPastProjects, readRealProject, type SessionInHome } from './into-home.js';
import type { ResumeOptions } from './request.js';

export interface ProjectPlace {
  cwd: string;
  diagnostics: Diagnostic[];
}

const staysIn = (cwd: string, why?: string): ProjectPlace => ({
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

/** A folder that the map names has not been through redaction, as one from a session has. */
export function redactPlace({ cwd, diagnostics }: ProjectPlace, rules: RedactOptions): ProjectPlace {
  const hide = pathHider(rules);
  const message = diagnostics.map((entry) => ({ ...entry, file: hide(entry.file), message: hide(entry.message) }));
  return { cwd: hide(cwd), diagnostics: message };
}

/** `recorded` is the folder as the session has it now. */
export function folderWarnings(cwd: string, recorded: string): Diagnostic[] {
  if (isFolderHere(cwd)) return [];
  if (cwd.includes(MARKER_START)) return [diagnostic('not-resumable', cwd, PARTLY_REDACTED)];
  const remedy = `if the project has moved, add --map ${shellWord(recorded)}=<its folder>`;
  return [diagnostic('not-resumable', cwd, `is no folder here, so the command will fail; ${remedy}`)];
}

interface FollowedProject {
  placed: SessionInHome;
  cwd: string | null;
  movedFrom?: string;
  warnings: Diagnostic[];
}

const NO_PROJECT = 'records no project, so the command works only in the folder in which the session began';

/** `shown` is the project as a view has it. The move goes by the real one, since a marker names no folder. */
export function followProject(
  found: SessionInHome,
  shown: string | null,
  { map, ...rules }: ResumeOptions,
): FollowedProject {
  if (shown === null)
    return { placed: found, cwd: null, warnings: [diagnostic('not-resumable', found.dir, NO_PROJECT)] };
  const real = shown.includes(MARKER_START) ? (readRealProject(found) ?? shown) : shown;
  const mapped = placeOfProject(real, map, readPastProjects(found));
  // After a move to a mistyped folder, the corrected map would no longer cover the session.
  const isMistyped = mapped.cwd !== real && !isFolderHere(mapped.cwd);
  const place = isMistyped ? staysIn(real, `the map leads to ${mapped.cwd}, which is no folder`) : mapped;

  if (place.cwd === real) {
    const named = place.diagnostics.map((entry) => ({ ...entry, file: shown }));
    const { diagnostics } = redactPlace({ cwd: shown, diagnostics: named }, rules);
    return { placed: found, cwd: shown, warnings: [...diagnostics, ...folderWarnings(shown, shown)] };
  }
  const cwd = pathHider(rules)(projectMapper(map)(shown) ?? place.cwd);
  return { placed: moveInHome(found, place.cwd), cwd, movedFrom: shown, warnings: folderWarnings(cwd, cwd) };
}
