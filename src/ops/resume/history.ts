// What the new model is given: our note, and as much of the live context as there is room for.
import { isKimi } from '../../asr/reference.js';
import { UsageError } from '../../base/diagnostics.js';
import type { ListedSession } from '../../query/list.js';
import type { Transcript } from '../../query/transcript.js';
import { MARKER } from '../../redact/marker.js';
import { dialogueOf, textPart, type Utterance } from '../../session/dialogue.js';
import { BYTES_PER_TOKEN, latestOf, tokensOf } from '../../session/fit.js';
import { leave, type Left } from '../../session/left.js';
import { excerpt } from '../../session/messages.js';

/** With less, the brief has no room for its own frame. */
const SHORTEST_BRIEF = 1600;

interface Setting {
  /** The folder in which the work goes on. */
  cwd: string;
  maxTokens: number;
  /** Gives a brief of the session in at most this many characters. */
  brief: (length: number) => string;
}

/** `transcript` must have its injected messages. */
export function historyOf(
  transcript: Transcript,
  { cwd, maxTokens, brief }: Setting,
): { dialogue: Utterance[]; left: Left } {
  const { session, entries, agents, diagnostics } = transcript;
  const left: Left = {};
  const whole = dialogueOf(entries, left);
  if (whole.length === 0) throw new UsageError(`session ${session.id} has no conversation to carry over`, diagnostics);
  leave(left, 'subagents', agents.length - 1);
  leave(left, 'secrets', new Set(whole.flatMap((said) => JSON.stringify(said).match(MARKER) ?? [])).size);
  const note = (summary?: string): Utterance => {
    const parts = [textPart(noteOf(session, cwd, left.secrets !== undefined, summary))];
    return { role: 'user', kind: 'note', parts, calls: [] };
  };
  if (tokensOf([note(), ...whole]) <= maxTokens) return { dialogue: [note(), ...whole], left };

  const length = Math.max(SHORTEST_BRIEF, Math.floor((maxTokens * BYTES_PER_TOKEN) / 3));
  const first = note(brief(length));
  const latest = latestOf(whole, maxTokens - tokensOf([first]), left);
  return { dialogue: [(left.overLimit ?? left.shortened) ? first : note(), ...latest], left };
}

export const sourceName = ({ agentName }: ListedSession): string =>
  isKimi(agentName) ? 'Kimi Code' : excerpt(agentName, 80);

/** The first message tells the new model what it is looking at. `brief` is given when the history was cut. */
function noteOf(session: ListedSession, cwd: string, hasSecrets: boolean, brief?: string): string {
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
