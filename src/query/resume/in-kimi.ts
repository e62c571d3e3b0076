// Prepares a session for Kimi itself.
import { diagnostic, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { pathMapper } from '../../base/path-map.js';
import { withCatalog } from '../../catalog/catalog.js';
import { commandFor, moveInHome, obstaclesTo, placeInHome, projectsOf } from '../../ops/resume.js';
import { leave, type Left } from '../../session/left.js';
import { findSession } from '../list.js';
import { transcriptOf } from '../transcript.js';
import { folderWarnings, placeOfProject } from './project.js';
import { sessionOf, type ResumeOptions, type ResumeReport } from './request.js';

export async function resumeInKimi(options: ResumeOptions): Promise<ResumeReport> {
  if (options.output !== undefined || options.maxTokens !== undefined)
    throw new UsageError(
      '-o and --max-tokens are for another agent, which --in names; Kimi keeps sessions in its home',
    );
  // A wrong map is refused before anything is restored.
  pathMapper(options.map);
  const { session: ref, notices } = sessionOf(options.ref);
  const { source, transcript } = await withCatalog(options, async (catalog) => {
    const found = await findSession(catalog, ref, options);
    return { source: found, transcript: await transcriptOf(catalog, { ...options, ref: found.id }) };
  });
  const { id, nativeId } = transcript.session;
  if (source.format === 'stream')
    throw new UsageError(`${id} is an ASR stream, which Kimi cannot open; name another agent with --in`);

  const found = await placeInHome(source, options);
  const project = found.project ?? transcript.session.project;
  const place = project === null ? undefined : placeOfProject(project, options.map, projectsOf(found));
  const cwd = place?.cwd ?? null;
  const placed = cwd === null || cwd === project ? found : moveInHome(found, cwd);

  const left: Left = {};
  leave(left, 'secrets', placed.secrets);
  leave(left, 'signatures', placed.signatures ?? 0);
  const obstacles = await obstaclesTo(placed, options);
  // An obstacle names the same damage, in the file that Kimi will open and with the cure.
  const isSaid = ({ code }: Diagnostic): boolean => code === 'damage' && obstacles.length > 0;
  const diagnostics = [
    ...notices,
    ...[...transcript.diagnostics, ...placed.diagnostics].filter((entry) => !isSaid(entry)),
    ...obstacles,
    ...(place?.diagnostics ?? []),
    ...(cwd === null ? [diagnostic('not-resumable', placed.dir, NO_PROJECT)] : folderWarnings(cwd, cwd)),
  ];
  const [{ restoredFrom }, movedFrom] = [placed, cwd === project ? undefined : (project ?? undefined)];
  return { agent: 'kimi', id, ...commandFor(placed, nativeId, cwd), left, restoredFrom, movedFrom, diagnostics };
}

const NO_PROJECT = 'records no project, so the command works only in the folder in which the session began';
