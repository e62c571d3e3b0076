// Moves a session of a home to where the map says that its project is now.
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { isFolderHere, pathHider, projectMapper } from '../../ops/move.js';
import { moveInHome, projectsOf, realProjectOf, type Placed } from '../../ops/resume.js';
import { MARKER_START } from '../../redact/marker.js';
import { folderWarnings, placeOfProject, shownPlace, staysIn } from './project.js';
import type { ResumeOptions } from './request.js';

interface Followed {
  placed: Placed;
  cwd: string | null;
  movedFrom?: string;
  warnings: Diagnostic[];
}

const NO_PROJECT = 'records no project, so the command works only in the folder in which the session began';

/** `shown` is the project as a view has it. The move goes by the real one, since a marker names no folder. */
export function followProject(found: Placed, shown: string | null, { map, redact }: ResumeOptions): Followed {
  if (shown === null)
    return { placed: found, cwd: null, warnings: [diagnostic('not-resumable', found.dir, NO_PROJECT)] };
  const real = shown.includes(MARKER_START) ? (realProjectOf(found) ?? shown) : shown;
  const mapped = placeOfProject(real, map, projectsOf(found));
  // After a move to a mistyped folder, the corrected map would no longer cover the session.
  const isMistyped = mapped.cwd !== real && !isFolderHere(mapped.cwd);
  const place = isMistyped ? staysIn(real, `the map leads to ${mapped.cwd}, which is no folder`) : mapped;

  if (place.cwd === real) {
    const named = place.diagnostics.map((entry) => ({ ...entry, file: shown }));
    const { diagnostics } = shownPlace({ cwd: shown, diagnostics: named }, redact);
    return { placed: found, cwd: shown, warnings: [...diagnostics, ...folderWarnings(shown, shown)] };
  }
  const cwd = pathHider(redact)(projectMapper(map)(shown) ?? place.cwd);
  return { placed: moveInHome(found, place.cwd), cwd, movedFrom: shown, warnings: folderWarnings(cwd, cwd) };
}
