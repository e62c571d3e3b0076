// Moves a session of a home to the folder in which the work goes on.
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { MARKER_START } from '../../redact/marker.js';
import { isFolderHere, pathHider, projectMapper } from '../move.js';
import { moveInHome, readPastProjects, readRealProject, type SessionInHome } from './into-home.js';
import { folderWarnings, placeOfProject, redactPlace, staysIn } from './project.js';
import type { ResumeOptions } from './request.js';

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
