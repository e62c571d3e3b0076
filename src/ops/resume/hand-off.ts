// Makes a new session, in any agent, of another session's live context.
import { randomUUID } from 'node:crypto';
import { writer as claudeCode } from '../../agents/claude-code.js';
import { writer as codex } from '../../agents/codex.js';
import { writer as kimi } from '../../agents/kimi.js';
import { writer as opencode } from '../../agents/opencode.js';
import type { HandOff, TimedMessage } from '../../agents/writer.js';
import { diagnostic, groupDigits, type Diagnostic } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { Agent } from '../../query/choices.js';
import type { Transcript } from '../../query/transcript.js';
import type { DialogueMessage } from '../../session/dialogue.js';
import { tokensOf } from '../../session/fit.js';
import { rememberHandOff } from './earlier-hand-offs.js';
import { historyOf, titleOf } from './history.js';
import { isExcerpt, isPartial, lossWarnings, refuseShown } from './losses.js';
import { saveAsFile } from './new-file.js';
import { saveInHome } from './new-in-home.js';
import { folderWarnings, placeOfNewSession, realFolderOf, redactPlace } from './project.js';
import type { ResumeOptions, ResumeReport } from './request.js';

const WRITERS = { kimi, 'claude-code': claudeCode, codex, opencode };

/** Half of a window of 200,000 tokens leaves room for the agent's own prompt and for work. */
const MAX_TOKENS = 100_000;

export type RenderBrief = (transcript: Transcript, clock: Clock, length: number) => string;

/** `transcript` must have its injected messages. */
export function handOver(
  agent: Agent,
  transcript: Transcript,
  options: ResumeOptions,
  renderBrief: RenderBrief,
): ResumeReport {
  const { maxTokens = MAX_TOKENS } = options;
  const { session } = transcript;
  refuseShown(transcript);
  const place = placeOfNewSession(session.project, options.map);
  const { cwd, diagnostics: unmoved } = redactPlace(place, options);
  const clock = new Clock(options.timezone);
  const brief = (length: number): string => renderBrief(transcript, clock, length);
  const { dialogue, left } = historyOf(transcript, { cwd, maxTokens, images: WRITERS[agent].images, brief });

  const [uuid, now] = [randomUUID(), Date.now()];
  const source = { agentName: session.agentName, id: session.nativeId };
  const handOff: HandOff = {
    uuid,
    title: titleOf(transcript),
    cwd,
    source,
    isPartial: isPartial(transcript),
    now,
    dialogue: withTimesAndIds(dialogue, uuid, now),
  };
  const {
    id,
    file,
    diagnostics: caveats,
    ...commands
  } = agent === 'kimi'
    ? saveInHome({ ...handOff, cwd: realFolderOf(place.cwd) })
    : saveAsFile(WRITERS[agent], handOff, options.output);

  const tokens = tokensOf(dialogue);
  const diagnostics = [
    ...transcript.diagnostics,
    ...lossWarnings(transcript),
    ...((left.overLimit ?? left.shortened) ? [cutWarning(file, tokens, maxTokens)] : []),
    ...caveats,
    ...unmoved,
    ...(agent === 'kimi' ? folderWarnings(cwd, cwd, id) : folderWarnings(cwd, session.project ?? cwd)),
    // An excerpt has the ID of the whole session, whose work does not go on in this one.
    ...(isExcerpt(transcript) ? [] : rememberHandOff(session, { agent, id, file })),
  ];
  return { agent, id: session.id, ...commands, cwd, file, left, tokens, diagnostics };
}

function cutWarning(file: string, tokens: number, maxTokens: number): Diagnostic {
  const still = tokens > maxTokens ? `, which still come to about ${groupDigits(tokens)}` : '';
  const cause = `the history is over ${groupDigits(maxTokens)} tokens`;
  const message = `${cause}, so this has a brief and the latest turns${still}; --max-tokens sets the limit`;
  return diagnostic('shortened', file, message);
}

/** Agents sort by time, and Kimi's clock can step back. Its call IDs can repeat, and hold any character. */
function withTimesAndIds(dialogue: readonly DialogueMessage[], uuid: string, now: number): TimedMessage[] {
  let later = now;
  const isPlausible = (at = 0): boolean => at > dialogue.length;
  const times = dialogue.toReversed().map(({ at = 0 }) => (later = Math.min(isPlausible(at) ? at : later, later - 1)));
  let count = 0;
  return dialogue.map((message) => ({
    ...message,
    at: times.pop() as number,
    calls: message.calls.map((call) => ({ ...call, id: `call_${uuid.slice(-12)}_${++count}` })),
  }));
}
