// The library's functions for going on with a session.
import { UsageError } from './base/diagnostics.js';
import { AGENTS } from './query/choices.js';
import type { ResumeOptions, ResumeReport } from './query/resume/request.js';

/** Prepares a session for Kimi or another agent, and gives the command that continues it. It starts nothing. */
export async function resumeSession(options: ResumeOptions): Promise<ResumeReport> {
  const { agent = 'kimi' } = options;
  if (!AGENTS.includes(agent)) throw new UsageError(`unknown agent ${JSON.stringify(agent)}; use ${AGENTS.join(', ')}`);
  return agent === 'kimi'
    ? (await import('./query/resume/in-kimi.js')).resumeInKimi(options)
    : (await import('./render/hand-off/index.js')).handOver(agent, options);
}

export { AGENTS, type Agent } from './query/choices.js';
export type { Left } from './session/left.js';
export type { ResumeOptions, ResumeReport };
