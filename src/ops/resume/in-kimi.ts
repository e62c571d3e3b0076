// Prepares a session for Kimi itself.
import { uniqueBy } from '../../base/collections.js';
import { diagnostic, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { pathMapper } from '../../base/path-map.js';
import { contains } from '../../base/paths.js';
import { withCatalog } from '../../catalog/catalog.js';
import { findSession } from '../../query/list.js';
import { transcriptOf, type Transcript } from '../../query/transcript.js';
import { countLeft, type Left } from '../../session/left.js';
import { commandFor, doctorWarnings, OtherVersionError, placeInHome, type SessionInHome } from './into-home.js';
import { followProject } from './project.js';
import { sessionOf, type ResumeOptions, type ResumeReport } from './request.js';

export async function resumeInKimi(options: ResumeOptions): Promise<ResumeReport> {
  if (options.output !== undefined || options.maxTokens !== undefined)
    throw new UsageError(
      '-o and --max-tokens are for another agent, which --in names; Kimi keeps sessions in its home',
    );
  // A wrong map is refused before anything is restored.
  pathMapper(options.map);
  const { session: ref, notices } = sessionOf(options.ref);
  const { transcript, found } = await findOrRestore(ref, options);
  const { id, nativeId, project } = transcript.session;
  const { placed, cwd, movedFrom, warnings } = followProject(found, found.project ?? project, options);

  const left: Left = {};
  countLeft(left, 'secrets', placed.secrets);
  countLeft(left, 'signatures', placed.signatures ?? 0);
  const obstacles = await doctorWarnings(placed, options);
  // An obstacle names the same damage, in the file that Kimi will open and with the cure.
  const isRepeated = ({ code }: Diagnostic): boolean => code === 'damage' && obstacles.length > 0;
  const met = [...transcript.diagnostics, ...placed.diagnostics].filter((entry) => !isRepeated(entry));
  const diagnostics = [...notices, ...uniqueBy(met, (entry) => JSON.stringify(entry)), ...obstacles, ...warnings];
  const { restoredFrom } = placed;
  return { agent: 'kimi', id, ...commandFor(placed, nativeId, cwd), left, restoredFrom, movedFrom, diagnostics };
}

async function findOrRestore(
  ref: string,
  options: ResumeOptions,
): Promise<{ transcript: Transcript; found: SessionInHome }> {
  const { source, transcript, roots } = await withCatalog(options, async (catalog) => {
    const chosen = await findSession(catalog, ref, options);
    const read = await transcriptOf(catalog, { ...options, ref: chosen.id });
    return { source: chosen, transcript: read, roots: catalog.sources.roots };
  });
  if (source.format === 'stream')
    throw new UsageError(`${source.id} is an ASR stream, which Kimi cannot open; name another agent with --in`);
  try {
    return { transcript, found: await placeInHome(source, options) };
  } catch (error) {
    if (!(error instanceof OtherVersionError) || options.superseded !== undefined) throw error;
    const { home, replace } = error;
    // Whoever reads an archive beside the home has not asked for the archive's version.
    if (replace === undefined || !roots.some((root) => contains(root, home))) throw error;
    const own = await findOrRestore(source.nativeId, { ...options, from: [home] });
    const message = `lacks lines that the archive has, and is resumed as it is; to put the archive's version in its place, run ${replace}`;
    own.found.diagnostics.push(diagnostic('needs-repair', own.found.dir, message));
    return own;
  }
}
