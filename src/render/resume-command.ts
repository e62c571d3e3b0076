import { kimiCommand } from '../agents/kimi.js';
import { isKimi } from '../asr/reference.js';
import { shellLine } from '../base/shell-words.js';
import type { ListedSession } from '../query/list.js';

/** The shell command with which Kimi goes on with a session of its home. */
export const resumeCommand = ({ nativeId, agentName, project }: ListedSession): string | undefined =>
  isKimi(agentName) ? shellLine(kimiCommand(nativeId, project)) : undefined;
