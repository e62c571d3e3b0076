// The parts of people's text that a rule must leave: the root of a path, and what Kimi itself writes there and the
// mapper reads, such as which agent ran, how a command ended, or that a part of a prompt was not typed.
import type { Place } from '../../redact/grammar.js';
import type { Span } from '../../redact/words.js';

const AGENT = String.raw`(?:main|agent-\d{1,6})`;
const TASK = String.raw`(?:bash|agent|question)-[a-z\d]{8}`;

const FIELDS = [
  `agent_id: ${AGENT}`,
  `task_id: ${TASK}`,
  'status: (?:running|completed|failed|timed_out|killed|lost)',
  String.raw`(?:pid|exit_code|output_size_bytes): -?\d{1,12}`,
  '(?:output_truncated|full_output_available): (?:true|false)',
  String.raw`foreground_output:|\[output\]|\[Full output saved\]`,
];

/** A line with both of its line ends, without which it would join the marker beside it. */
const FIELD_LINES = String.raw`(?:^|\n)(?:(?:${FIELDS.join('|')})(?:\n|$)){1,20}(?:output_path: )?`;

const OUTPUT = [
  new RegExp(FIELD_LINES),
  new RegExp(String.raw`^<agent_swarm_result>|\n<subagent |(?<= )agent_id="${AGENT}"`),
  new RegExp(String.raw`(?:/session_[\da-f-]{36})?/agents/${AGENT}/tasks/${TASK}/output\.log\n?|\noutput_path: `),
  // The mapper looks for notices near the end, from which markers in these long lines would push them away.
  /\nnext_step: (?:Use Read with output_path to page through the (?:saved output, or Grep to search it\.\]\n|full log, or ))?/,
  new RegExp(String.raw`(?:Use )?TaskOutput\(task_id="${TASK}"(?:, block=false)?\)(?: to query the task output)?\.`),
  /Command failed with exit code: -?\d{1,10}\.\s{0,4}(?:Output is truncated to fit in the message\.\s{0,4})?(?:\[Full output saved\]\n)?/,
  /^Tool output exceeded \d{1,12} characters(?:;| and could not be saved)/,
  /Output is truncated to fit in the message\.\s{0,4}(?:\[Full output saved\]\n)?|\[\.\.\.truncated\]|\n\[Per-line truncation occurred; (?:the complete output was saved to a file\.)?/,
  /Max \d{1,12} (?:lines|bytes) reached\.|Character limit reached\.| truncated(?=[^<]{0,400}<\/system>)\W/,
  /\n?(?:Results truncated to \d{1,12} lines \(total: |\[(?:stdout|stderr|Output) truncated at \d{1,12} bytes|\[Truncated at \d{1,12} matches)/,
  /\n?(?:Only the first \d{1,12} matches are returned\.|Continue with the same search arguments and offset=\d{1,12}\.)\n?/,
  /\n\n\[Output truncated: exceeded \d{1,12} character limit\. |\[MCP content dropped: /,
  /^(?:Tool execution was interrupted|The user manually interrupted|Tool "(?:Bash|Edit|Write)" (?:was )?(?:aborted|not run|denied))/,
  /\n\n<system-reminder>|<\/system-reminder>$/,
  // The ID in Git's `[main 1ab1919] subject`.
  / (?=[0-9a-f]{7,40}\] )(?<=(?:^|\n)\[\S{1,200} )[0-9a-f]+\] /,
];

const PROMPT = [
  /^Attached file "|" \((?=[^()\n]{0,200}, \d{1,15} bytes\): )|, \d{1,15} bytes\): | — open it with the Read tool$/,
  /\n?<system>(?:Image compressed to fit model limits:|The user has imported context from |Editor context \(use only if relevant to user's query\): )?|<\/system>\n?/,
  /^(?:<imported_context source="|<resource(?:_link)? uri="|<(?:image|video) path="|\[Image omitted: )/,
  /(?:<\/imported_context>|<\/resource>|" \/>|"><\/(?:image|video)>|try again\.\])$/,
];

const ROOT = /^(?:\/|[A-Za-z]:[/\\]|\\\\)/;
const SCHEME = /^(?:kimi-file:\/\/[\w-]+|[a-z]{2,10}:\/\/)/;
/** The name of a project's folder, apart from the project's own name. */
const FOLDER_KEY = /^wd_(?=.{0,60}_[0-9a-f]{12}$)|_[0-9a-f]{12}$(?<=^wd_.{0,80})/;

const everywhere = (...patterns: RegExp[]): RegExp[] => patterns.map(({ source }) => new RegExp(source, 'g'));

const FIXED_PARTS: Partial<Record<Place, RegExp[]>> = {
  output: everywhere(...OUTPUT, ...PROMPT),
  path: everywhere(SCHEME, ROOT),
  document: everywhere(ROOT, FOLDER_KEY),
};

/** In order. Two notices may share a line end, so each pattern is matched by itself. */
export function fixedSpans(text: string, place: Place): Span[] {
  const spans = (FIXED_PARTS[place] ?? []).flatMap((pattern) =>
    Array.from(text.matchAll(pattern), ({ 0: part, index }) => ({ start: index, end: index + part.length })),
  );
  return spans.sort((a, b) => a.start - b.start);
}
