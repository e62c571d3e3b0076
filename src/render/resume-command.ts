import { isKimi } from '../asr/reference.js';
import { shellWord } from '../base/shell-words.js';
import type { ListedSession } from '../query/list.js';

/** The shell command with which Kimi goes on with a session of its home. Kimi looks only in the current folder's project. */
export function resumeCommand({ nativeId, agentName, project }: ListedSession): string | undefined {
  if (!isKimi(agentName)) return undefined;
  return `${project === null ? '' : `cd ${shellWord(project)} && `}kimi --session ${shellWord(nativeId)}`;
}
