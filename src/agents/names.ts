// What people call the agents.
import { isKimi } from '../asr/reference.js';
import { excerpt } from '../session/messages.js';

/** This is its name in ASR. */
export const CLAUDE_CODE = 'com.anthropic.claude-code';

export const PROGRAM_NAMES = { kimi: 'Kimi Code', 'claude-code': 'Claude Code', codex: 'Codex', opencode: 'opencode' };

/** Takes the name that a stream gives its agent. */
export function programName(agentName: string): string {
  if (isKimi(agentName)) return PROGRAM_NAMES.kimi;
  return agentName === CLAUDE_CODE ? PROGRAM_NAMES['claude-code'] : excerpt(agentName, 80);
}
