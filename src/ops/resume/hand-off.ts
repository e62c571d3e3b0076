// Writes a session's live context as a session of another agent's.
import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { writer as claudeCode } from '../../agents/claude-code.js';
import { writer as codex } from '../../agents/codex.js';
import { writer as opencode } from '../../agents/opencode.js';
import type { HandOff, TimedMessage, Writer } from '../../agents/writer.js';
import { isKimi } from '../../asr/reference.js';
import { causeOf, diagnostic, groupDigits, isFileFault, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import type { Json } from '../../base/json.js';
import { clearLeftovers, createFile, makeDir } from '../../base/output-file.js';
import { entryAt } from '../../base/paths.js';
import { Clock } from '../../base/time.js';
import type { Agent } from '../../query/choices.js';
import { readTranscript, type Transcript } from '../../query/transcript.js';
import { MARKER } from '../../redact/marker.js';
import { dialogueOf, textPart, type DialogueMessage } from '../../session/dialogue.js';
import { BYTES_PER_TOKEN, latestOf, tokensOf } from '../../session/fit.js';
import { withinImageLimit, type ImageLimit } from '../../session/fit-images.js';
import { countLeft, type Left } from '../../session/left.js';
import type { ListedSession } from '../../session/listing.js';
import { excerpt } from '../../session/messages.js';
import { folderWarnings, placeOfProject, redactPlace } from './project.js';
import { sessionOf, type ResumeOptions, type ResumeReport } from './request.js';

type OtherAgent = Exclude<Agent, 'kimi'>;

const WRITERS: Record<OtherAgent, Writer> = { 'claude-code': claudeCode, codex, opencode };

/** Half of a window of 200,000 tokens leaves room for the agent's own prompt and for work. */
const MAX_TOKENS = 100_000;

export async function handOver(
  agent: OtherAgent,
  options: ResumeOptions,
  renderBrief: (transcript: Transcript, clock: Clock, length: number) => string,
): Promise<ResumeReport> {
  const { maxTokens = MAX_TOKENS } = options;
  if (!Number.isInteger(maxTokens) || maxTokens < 1) throw new UsageError('--max-tokens must be a whole number from 1');
  const { session: ref, notices } = sessionOf(options.ref);
  const transcript = await readTranscript({ ...options, ref, injected: true });
  const { session } = transcript;
  const project = session.project ?? process.cwd();
  const { cwd, diagnostics: unmoved } = redactPlace(
    placeOfProject(project, session.project === null ? {} : options.map),
    options,
  );
  const clock = new Clock(options.timezone);
  const brief = (length: number): string => renderBrief(transcript, clock, length);
  const { dialogue, left } = historyOf(transcript, { cwd, maxTokens, images: WRITERS[agent].images, brief });

  const [writer, uuid, now] = [WRITERS[agent], randomUUID(), Date.now()];
  const title = `${excerpt(session.title ?? session.id, 100)} (from ${sourceName(session)})`;
  const handOff: HandOff = { uuid, title, cwd, now, dialogue: withTimesAndIds(dialogue, uuid, now) };
  const file = save(writer, handOff, options.output);
  const { caveat, ...commands } = writer.commandsFor(file, handOff);

  const tokens = tokensOf(dialogue);
  const diagnostics = [
    ...notices,
    ...transcript.diagnostics,
    ...((left.overLimit ?? left.shortened) ? [cutWarning(file, tokens, maxTokens)] : []),
    ...(caveat === undefined ? [] : [diagnostic('not-resumable', file, caveat)]),
    ...unmoved,
    ...folderWarnings(cwd, project),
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

/** Writes the hand-off into a new file, and returns its path. */
function save(writer: Writer, handOff: HandOff, output: string | undefined): string {
  const usual = writer.placeOf(handOff);
  let file = resolve(output ?? usual);
  try {
    if (/[/\\]$/.test(output ?? '') || statSync(file, { throwIfNoEntry: false })?.isDirectory())
      file = join(file, basename(usual));
    if (entryAt(file)) throw new UsageError(`${file} exists, and is never overwritten; name another file`);
    if (!file.endsWith(writer.ending ?? ''))
      throw new UsageError(`that agent takes only a file whose name ends in ${writer.ending}; name another file`);
    makeDir(dirname(file));
    clearLeftovers(dirname(file));
    createFile(file, jsonLines(writer.write(handOff)));
    return file;
  } catch (error) {
    throw isFileFault(error) ? new UsageError(`cannot write ${file}: ${causeOf(error)}`) : error;
  }
}

/** An API refuses half of a surrogate pair, which cut output can end in. */
const wellFormed = (_key: string, value: Json): Json =>
  typeof value === 'string' ? value.replace(/\p{Cs}/gu, '\uFFFD') : value;

function* jsonLines(values: Iterable<unknown>): Generator<string> {
  for (const value of values) yield `${JSON.stringify(value, wellFormed)}\n`;
}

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
function historyOf(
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
    const parts = [textPart(noteOf(session, cwd, left.secrets !== undefined, summary))];
    return { role: 'user', kind: 'note', parts, calls: [] };
  };
  if (tokensOf([note(), ...whole]) <= maxTokens) return { dialogue: [note(), ...whole], left };

  const length = Math.max(SHORTEST_BRIEF, Math.floor((maxTokens * BYTES_PER_TOKEN) / 3));
  const first = note(brief(length));
  const latest = latestOf(whole, maxTokens - tokensOf([first]), left);
  return { dialogue: [(left.overLimit ?? left.shortened) ? first : note(), ...latest], left };
}

const sourceName = ({ agentName }: ListedSession): string => (isKimi(agentName) ? 'Kimi Code' : excerpt(agentName, 80));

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
