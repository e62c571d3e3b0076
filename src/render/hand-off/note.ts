// The first message of a hand-off, which tells the new model what it is looking at.
import { isKimi } from '../../asr/reference.js';
import type { ListedSession } from '../../query/list.js';
import { excerpt } from '../../session/messages.js';

export const sourceName = ({ agentName }: ListedSession): string =>
  isKimi(agentName) ? 'Kimi Code' : excerpt(agentName, 80);

export interface Circumstances {
  cwd: string;
  hasSecrets: boolean;
  /** Given when the history was cut. */
  brief?: string;
}

export function noteOf(session: ListedSession, { cwd, hasSecrets, brief }: Circumstances): string {
  const { id, project, damaged } = session;
  const source = sourceName(session);
  const sentences = [
    `This conversation began in ${source}, as session ${excerpt(id, 120)}, and kimi-asr carried it over.`,
    `The tool names and arguments in it are ${source}'s. Use your own tools from here on, and read a file again before you change it.`,
    project !== null && project !== cwd && `The project was in ${project}, and is now in ${cwd}.`,
    hasSecrets &&
      'Text such as [REDACTED:…] stands for a secret that was taken out; never write it into a file or a command.',
    damaged && 'Part of the record was damaged, so something may be missing.',
    brief !== undefined &&
      'The history was too long, so earlier messages were left out or shortened. This brief covers the whole session, and the latest turns follow it.',
  ];
  return `[${sentences.filter(Boolean).join(' ')}]${brief === undefined ? '' : `\n\n${brief}`}`;
}
