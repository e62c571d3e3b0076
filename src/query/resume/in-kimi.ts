// Prepares a session for Kimi itself.
import { UsageError } from '../../base/diagnostics.js';
import { withCatalog } from '../../catalog/catalog.js';
import { commandFor, placeInHome } from '../../ops/resume.js';
import { leave, type Left } from '../../session/left.js';
import { findSession } from '../list.js';
import { transcriptOf } from '../transcript.js';
import { folderWarnings, sessionOf, type ResumeOptions, type ResumeReport } from './request.js';

export async function resumeInKimi(options: ResumeOptions): Promise<ResumeReport> {
  if (options.output !== undefined || options.maxTokens !== undefined)
    throw new UsageError(
      '-o and --max-tokens are for another agent, which --in names; Kimi keeps sessions in its home',
    );
  const { session: ref, notices } = sessionOf(options.ref);
  const { source, transcript } = await withCatalog(options, async (catalog) => {
    const found = await findSession(catalog, ref, options);
    return { source: found, transcript: await transcriptOf(catalog, { ...options, ref: found.id }) };
  });
  const { id, nativeId, project } = transcript.session;
  if (source.format === 'stream')
    throw new UsageError(`${id} is an ASR stream, which Kimi cannot open; name another agent with --in`);
  const placed = await placeInHome(source, options);
  const left: Left = {};
  leave(left, 'secrets', placed.secrets);
  const diagnostics = [
    ...notices,
    ...transcript.diagnostics,
    ...placed.diagnostics,
    ...(project === null ? [] : folderWarnings(project, project)),
  ];
  const { restoredFrom } = placed;
  return { agent: 'kimi', id, ...commandFor(placed, nativeId, project), left, restoredFrom, diagnostics };
}
