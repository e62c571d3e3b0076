// The command with which Kimi goes on with a session of its home.
import { isKimi } from '../asr/reference.js';
import { shellLine, type Invocation } from '../base/shell-words.js';

/** Kimi looks only in the current folder's project. Give `home` where it is not the one that Kimi would use. */
export const kimiCommand = (id: string, cwd: string | null, home?: string): Invocation => ({
  command: ['kimi', ...(id.startsWith('-') ? [`--session=${id}`] : ['--session', id])],
  cwd,
  env: home === undefined ? undefined : { KIMI_CODE_HOME: home },
});

/** Gives that command as a line for a shell, if the session is one of Kimi's. */
export const resumeCommand = (session: {
  nativeId: string;
  agentName: string;
  project: string | null;
}): string | undefined =>
  isKimi(session.agentName) ? shellLine(kimiCommand(session.nativeId, session.project)) : undefined;
