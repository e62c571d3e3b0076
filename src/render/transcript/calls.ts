// What all formats show of a tool call.
import { textOf, type ContentPart, type Outcome } from '../../asr/model.js';
import { asObject, asString, stringsIn, type JsonObject } from '../../base/json.js';
import type { Run, ToolEntry } from '../../session/entry.js';
import { excerpt } from '../../session/messages.js';
import { approvalText, commitText } from '../../session/notes.js';
import { exitCodeOf, isOfOwnAgent } from '../../session/status.js';
import { describeChange, diffOf, type ChangeText, type Diff } from './changes.js';
import { uncoloured } from './wording.js';

export type Input = ({ form: 'diff' } & Diff) | { form: 'code'; text: string; language?: string };

interface CallText {
  name: string;
  detail: string;
  /** The arguments that neither `detail` nor `input` shows, in one line. It is empty if there are none. */
  options: string;
  outcome: string;
  tone: Tone;
  input?: Input;
  changes: ChangeText[];
  output: ContentPart[];
  approvals: string[];
  /** What came of it: its commits, and subagents that cannot be shown. */
  effects: string[];
}

export function describeCall(entry: ToolEntry): CallText {
  const { name, detail } = headlineOf(entry);
  // In a stream with our notes, a change is made from the call's arguments, which say all that it does.
  const changes = entry.frame?.header?.local?.hasNotes ? [] : entry.changes.map(describeChange);
  const { input, rest } = argumentsOf(entry, detail);
  const absent = new Set(entry.records.flatMap(({ local }) => local?.absentAgents ?? []));
  return {
    name,
    detail,
    options: optionsText({ ...rest, ...folderOf(entry) }, detail),
    outcome: outcomeText(entry),
    tone: toneOf(entry.outcome),
    input: input?.form === 'diff' && changes.some(({ lines }) => lines.length > 0) ? undefined : input,
    changes,
    output: (entry.result?.content ?? []).map(uncoloured),
    approvals: entry.approvals.map(approvalText),
    effects: [
      ...entry.commits.map(commitText),
      ...Array.from(absent, (session) => `Subagent ${session} is not among the sources`),
    ],
  };
}

const MAIN_ARGUMENTS = ['command', 'pattern', 'query', 'url', 'path', 'file_path', 'description', 'skill'];

/** The tool's name, and the argument that says most. */
function headlineOf({ call, result, changes }: ToolEntry): { name: string; detail: string } {
  if (!call)
    return { name: 'Unpaired result', detail: `for call ${result?.callId ?? result?.nativeCallId ?? '(no ID)'}` };
  const input = asObject(call.input);
  const candidates = [
    ...MAIN_ARGUMENTS.map((name) => asString(input?.[name])),
    changes.map(({ path }) => path).join(', '),
    [result?.exec?.command ?? []].flat().join(' '),
    call.inputText,
    stringsIn(call.input).join(', '),
    call.locations?.map(({ path }) => path).join(', '),
    call.subagent?.description,
  ];
  return { name: call.name ?? 'Tool', detail: excerpt(candidates.find(Boolean) ?? '', 120) };
}

export type Tone = 'ok' | 'bad' | 'unknown';

/** Being stopped is neither success nor failure. */
export const toneOf = (outcome: Outcome): Tone =>
  outcome === 'completed' ? 'ok' : ['failed', 'rejected', 'blocked'].includes(outcome) ? 'bad' : 'unknown';

function outcomeText(entry: ToolEntry): string {
  const { call, result, ambiguous, outcome } = entry;
  if (!result)
    return ambiguous
      ? `ID ${call?.callId} repeats: no result joined`
      : `${outcome === 'unknown' ? 'unanswered' : outcome}: no result recorded`;
  const code = exitCodeOf(entry);
  const word = outcome === 'completed' ? 'ok' : outcome === 'unknown' ? 'outcome unknown' : outcome;
  if (result.local?.taskId !== undefined)
    return `in the background, ${code === undefined ? word : `${code ? 'failed, ' : ''}exit ${code}`}`;
  const members = result.local?.endings?.filter(isOfOwnAgent) ?? [];
  const alike = members.filter((member) => member.outcome === outcome).length;
  if (alike > 0 && alike < members.length) return `${alike} of ${members.length} subagents ${outcome}`;
  return outcome === 'failed' && code ? `failed, exit ${code}` : word;
}

/** A call's arguments in their most readable form, and the `rest`, for which that form has no place. */
function argumentsOf({ call, runs }: ToolEntry, headline: string): { input?: Input; rest?: JsonObject } {
  const code = (text: string | undefined, language?: string): Input | undefined =>
    text === undefined || text === headline ? undefined : { form: 'code', text, language };
  const args = asObject(call?.input);
  const whole = (): Input | undefined => code(JSON.stringify(call?.input, null, 2), 'json');
  if (!args) {
    const text = call?.inputText ?? asString(call?.input);
    return { input: text === undefined ? whole() : code(text) };
  }
  const without = (...names: string[]): JsonObject =>
    Object.fromEntries(Object.entries(args).filter(([name]) => !names.includes(name)));
  const { old_string: before, new_string: after, content, command } = args;
  const path = asString(args.path ?? args.file_path);
  if (call?.kind === 'edit' && typeof before === 'string' && typeof after === 'string')
    return { input: { form: 'diff', lines: diffOf(before, after), path }, rest: without('old_string', 'new_string') };
  if (call?.kind === 'edit' && typeof content === 'string')
    return { input: { form: 'diff', lines: diffOf('', content), path }, rest: without('content') };
  if (runs.some((run) => showsTask(run, args.prompt))) {
    const isRoleShown = runs.some(({ role }) => role === args.subagent_type);
    return { rest: isRoleShown ? without('prompt', 'subagent_type') : without('prompt') };
  }
  // A command's description changes nothing.
  if (call?.kind === 'execute' && typeof command === 'string')
    return { input: code(command, 'bash'), rest: without('command', 'description') };
  return Object.keys(args).length <= 1 && Object.values(args).every((value) => value === headline)
    ? {}
    : { input: whole() };
}

/** A subagent's own lane shows the task that it was given, so the call need not. */
const showsTask = ({ entries }: Run, task: unknown): boolean =>
  typeof task === 'string' &&
  entries.some((entry) => entry.kind === 'message' && textOf(entry.message.content).includes(task));

/** Where a command ran, if only its result says so, and that is not the session's folder. */
function folderOf({ call, result, frame }: ToolEntry): JsonObject {
  const cwd = result?.exec?.cwd;
  const isTold =
    frame?.header?.local?.hasNotes ?? (cwd === frame?.header?.cwd || stringsIn(call?.input).includes(cwd ?? ''));
  return cwd === undefined || isTold ? {} : { cwd };
}

const optionsText = (options: JsonObject, headline: string): string =>
  Object.entries(options)
    .filter(([name, value]) => value !== headline || !MAIN_ARGUMENTS.includes(name))
    .map(([name, value]) => `${name}: ${asString(value) || JSON.stringify(value)}`)
    .join(', ');
