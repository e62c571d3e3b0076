// Prepares a session of Kimi's own for Kimi.
import { uniqueBy } from '../../base/collections.js';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import { contains } from '../../base/paths.js';
import type { Transcript } from '../../query/transcript.js';
import { countLeft, type Left } from '../../session/left.js';
import { readAsked, type AskedSession } from './asked.js';
import { followProject } from './follow-project.js';
import { doctorWarnings, OtherVersionError, placeInHome, type SessionInHome } from './into-home.js';
import { commandFor } from './kimi-command.js';
import type { ResumeOptions, ResumeReport } from './request.js';

export async function resumeInKimi(asked: AskedSession, options: ResumeOptions): Promise<ResumeReport> {
  const { transcript, found } = await findOrRestore(asked, options);
  const { id, nativeId, project } = transcript.session;
  const { placed, cwd, movedFrom, warnings } = followProject(found, found.project ?? project, options);

  const left: Left = {};
  countLeft(left, 'secrets', placed.secrets);
  countLeft(left, 'signatures', placed.signatures ?? 0);
  const obstacles = await doctorWarnings(placed, options);
  // An obstacle names the same damage, in the file that Kimi will open and with the cure.
  const isRepeated = ({ code }: Diagnostic): boolean => code === 'damage' && obstacles.length > 0;
  const met = [...transcript.diagnostics, ...placed.diagnostics].filter((entry) => !isRepeated(entry));
  const diagnostics = [...uniqueBy(met, (entry) => JSON.stringify(entry)), ...obstacles, ...warnings];
  const { restoredFrom } = placed;
  return { agent: 'kimi', id, ...commandFor(placed, nativeId, cwd), left, restoredFrom, movedFrom, diagnostics };
}

async function findOrRestore(
  { source, transcript, roots }: AskedSession,
  options: ResumeOptions,
): Promise<{ transcript: Transcript; found: SessionInHome }> {
  try {
    return { transcript, found: await placeInHome(source, options) };
  } catch (error) {
    if (!(error instanceof OtherVersionError) || options.superseded !== undefined) throw error;
    const { home, replace } = error;
    // Whoever reads an archive beside the home has not asked for the archive's version.
    if (replace === undefined || !roots.some((root) => contains(root, home))) throw error;
    const inHome = { ...options, from: [home] };
    const own = await findOrRestore(await readAsked(source.nativeId, inHome), inHome);
    const message = `differs from the archive's later version, and is resumed as it is; to put the archive's version in its place, run ${replace}`;
    own.found.diagnostics.push(diagnostic('needs-repair', own.found.dir, message));
    return own;
  }
}
