// The history that a new session is given: our note, and as much of the live context as its model takes.
import { programName } from '../../agents/names.js';
import { UsageError } from '../../base/diagnostics.js';
import type { Transcript } from '../../query/transcript.js';
import { MARKER } from '../../redact/marker.js';
import { dialogueOf, isNote, textPart, type DialogueMessage } from '../../session/dialogue.js';
import { withinImageLimit, type ImageLimit } from '../../session/fit-images.js';
import { BYTES_PER_TOKEN, latestOf, tokensOf } from '../../session/fit.js';
import { countLeft, type Left } from '../../session/left.js';
import { excerpt } from '../../session/messages.js';
import { lossSentences } from './losses.js';

/** With fewer characters, the brief has no room for its own headings. */
const SHORTEST_BRIEF = 1600;

interface HistoryOptions {
  /** The folder in which the work goes on. */
  cwd: string;
  maxTokens: number;
  images: ImageLimit;
  /** Gives a brief of the session in at most this many characters. */
  brief: (length: number) => string;
}

/** `transcript` must have its injected messages. */
export function historyOf(
  transcript: Transcript,
  { cwd, maxTokens, images, brief }: HistoryOptions,
): { dialogue: DialogueMessage[]; left: Left } {
  const { session, entries, agents, diagnostics } = transcript;
  const left: Left = {};
  const live = dialogueOf(entries, left);
  const whole = withinImageLimit(live, images, Math.min(tokensOf(live), maxTokens) * BYTES_PER_TOKEN, left);
  if (whole.length === 0) throw new UsageError(`session ${session.id} has no conversation to carry over`, diagnostics);
  countLeft(left, 'subagents', agents.length - 1);
  countLeft(left, 'secrets', new Set(whole.flatMap((message) => JSON.stringify(message).match(MARKER) ?? [])).size);
  const note = (summary?: string): DialogueMessage => {
    const parts = [textPart(noteOf(transcript, cwd, left.secrets !== undefined, summary))];
    return { role: 'user', kind: 'note', parts, calls: [] };
  };
  if (tokensOf([note(), ...whole]) <= maxTokens) return { dialogue: [note(), ...whole], left };

  const length = Math.max(SHORTEST_BRIEF, Math.floor((maxTokens * BYTES_PER_TOKEN) / 3));
  const first = note(brief(length));
  const latest = latestOf(whole, maxTokens - tokensOf([first]), left);
  return { dialogue: [(left.overLimit ?? left.shortened) ? first : note(), ...latest], left };
}

const wasCarriedBefore = ({ entries }: Transcript): boolean =>
  entries.some((entry) => entry.kind === 'message' && isNote(entry.message));

/** The title says where the session came from last. */
export function titleOf(transcript: Transcript): string {
  const { title, id, agentName } = transcript.session;
  const own = wasCarriedBefore(transcript) ? title?.replace(/ \(from [^()]*\)$/, '') : title;
  return `${excerpt(own ?? id, 100)} (from ${programName(agentName)})`;
}

/** The first message tells the new model what it is looking at. `brief` is given when the history was cut. */
function noteOf(transcript: Transcript, cwd: string, hasSecrets: boolean, brief?: string): string {
  const { id, project, agentName } = transcript.session;
  const [source, isFirst] = [programName(agentName), !wasCarriedBefore(transcript)];
  const sentences = [
    `This conversation ${isFirst ? 'began' : 'was last'} in ${source}, as session ${excerpt(id, 120)}, and kimi-asr carried it over.`,
    `The tool names and arguments in it are ${source}'s${isFirst ? '' : " or an earlier agent's"}. Use your own tools from here on, and read a file again before you change it.`,
    project !== null && project !== cwd && `The project was in ${project}, and is now in ${cwd}.`,
    hasSecrets &&
      'Text such as [REDACTED:…] stands for a secret that was taken out; never write it into a file or a command.',
    ...lossSentences(transcript),
    brief !== undefined &&
      'The history was too long, so earlier messages were left out or shortened. This brief covers the whole session, and the latest turns follow it.',
  ];
  return `[${sentences.filter(Boolean).join(' ')}]${brief === undefined ? '' : `\n\n${brief}`}`;
}
