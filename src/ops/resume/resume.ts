// Finds the session, and chooses how it goes on: as it is in Kimi, or as a new session that is made of it.
import { UsageError } from '../../base/diagnostics.js';
import { pathMapper } from '../../base/path-map.js';
import { Clock } from '../../base/time.js';
import { AGENTS } from '../../query/choices.js';
import { handOffWarnings } from './earlier-hand-offs.js';
import { readAsked } from './asked.js';
import { handOver, type RenderBrief } from './hand-off.js';
import type { ResumeOptions, ResumeReport } from './request.js';

/** Kimi can open only what has its own files. */
const KIMIS_FORMATS = ['home', 'bundle'];

export async function resume(options: ResumeOptions, renderBrief: RenderBrief): Promise<ResumeReport> {
  const { agent = 'kimi', output, maxTokens } = options;
  if (!AGENTS.includes(agent)) throw new UsageError(`unknown agent ${JSON.stringify(agent)}; use ${AGENTS.join(', ')}`);
  if (maxTokens !== undefined && (!Number.isInteger(maxTokens) || maxTokens < 1))
    throw new UsageError('--max-tokens must be a whole number from 1');
  if (agent === 'kimi' && output !== undefined)
    throw new UsageError('-o is for another agent, which --in names; Kimi keeps sessions in its home');
  // A wrong map is refused before anything is written.
  pathMapper(options.map);

  const asked = await readAsked(options.ref, options);
  const isAsItIs = agent === 'kimi' && KIMIS_FORMATS.includes(asked.source.format);
  if (isAsItIs && maxTokens !== undefined)
    throw new UsageError('--max-tokens is for a new session, and Kimi goes on with this one as it is');
  const earlier = handOffWarnings(asked.transcript.session, agent, !isAsItIs, new Clock(options.timezone));
  const report = isAsItIs
    ? await (await import('./in-kimi.js')).resumeInKimi(asked, options)
    : handOver(agent, asked.transcript, options, renderBrief);
  return { ...report, diagnostics: [...report.diagnostics, ...earlier] };
}
