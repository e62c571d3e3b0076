// Chooses who goes on with a session: Kimi from its home, or another agent from a file that is written for it.
import { UsageError } from '../base/diagnostics.js';
import type { ResumeOptions, ResumeReport } from '../ops/resume/request.js';
import { AGENTS } from '../query/choices.js';

export async function resumeSession(options: ResumeOptions): Promise<ResumeReport> {
  const { agent = 'kimi' } = options;
  if (!AGENTS.includes(agent)) throw new UsageError(`unknown agent ${JSON.stringify(agent)}; use ${AGENTS.join(', ')}`);
  if (agent === 'kimi') return (await import('../ops/resume/in-kimi.js')).resumeInKimi(options);
  const { renderBrief } = await import('../render/transcript/brief.js');
  return (await import('../ops/resume/hand-off.js')).handOver(agent, options, renderBrief);
}
