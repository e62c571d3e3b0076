// What the new model is given: our note, and as much of the live context as there is room for.
import { UsageError } from '../../base/diagnostics.js';
import type { Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { MARKER } from '../../redact/marker.js';
import { dialogueOf, textPart, type Utterance } from '../../session/dialogue.js';
import { BYTES_PER_TOKEN, latestOf, tokensOf } from '../../session/fit.js';
import { leave, type Left } from '../../session/left.js';
import { BRIEF_LENGTH, renderBrief } from '../transcript/brief.js';
import { noteOf } from './note.js';

/** With less, the brief has no room for its own frame. */
const SHORTEST_BRIEF = 1600;

interface Setting {
  /** The folder in which the work goes on. */
  cwd: string;
  maxTokens: number;
  clock: Clock;
}

/** `transcript` must have its injected messages. */
export function historyOf(
  transcript: Transcript,
  { cwd, maxTokens, clock }: Setting,
): { dialogue: Utterance[]; left: Left } {
  const { session, entries, agents, diagnostics } = transcript;
  const left: Left = {};
  const whole = dialogueOf(entries, left);
  if (whole.length === 0) throw new UsageError(`session ${session.id} has no conversation to carry over`, diagnostics);
  leave(left, 'subagents', agents.length - 1);
  leave(left, 'secrets', new Set(whole.flatMap((said) => JSON.stringify(said).match(MARKER) ?? [])).size);
  const note = (brief?: string): Utterance => {
    const parts = [textPart(noteOf(session, { cwd, hasSecrets: left.secrets !== undefined, brief }))];
    return { role: 'user', kind: 'note', parts, calls: [] };
  };
  if (tokensOf([note(), ...whole]) <= maxTokens) return { dialogue: [note(), ...whole], left };

  const length = Math.max(SHORTEST_BRIEF, Math.min(BRIEF_LENGTH, Math.floor((maxTokens * BYTES_PER_TOKEN) / 3)));
  const first = note(renderBrief(transcript, clock, length));
  const latest = latestOf(whole, maxTokens - tokensOf([first]), left);
  return { dialogue: [(left.overLimit ?? left.shortened) ? first : note(), ...latest], left };
}
