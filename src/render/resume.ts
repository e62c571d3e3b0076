// Chooses who goes on with a session: Kimi from its home, or another agent from a file that is written for it.
import { UsageError } from '../base/diagnostics.js';
import { AGENTS } from '../query/choices.js';
import type { ResumeOptions, ResumeReport } from '../query/resume/request.js';

export async function resumeSession(options: ResumeOptions): Promise<ResumeReport> {
  const { agent = 'kimi' } = options;
  if (!AGENTS.includes(agent)) throw new UsageError(`unknown agent ${JSON.stringify(agent)}; use ${AGENTS.join(', ')}`);
  return agent === 'kimi'
    ? (await import('../query/resume/in-kimi.js')).resumeInKimi(options)
    : (await import('./hand-off/index.js')).handOver(agent, options);
}
