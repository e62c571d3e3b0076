// The history in a request, less what Kimi or the other agent adds to it, so that two requests can be compared.
import { itemsOf } from './requests.mjs';

const REMINDER = /<system-reminder>[^]*?<\/system-reminder>/g;

const OUR_NOTE = /^\[This conversation (?:began|was last) in .*/gm;

const FROM_KIMI = [
  REMINDER,
  OUR_NOTE,
  /^<system>.*<\/system>$/gm,
  // Of a call. A notification has such a line too, which is part of its recorded text.
  /(?<!^Severity: \w+\n)^Wall time: .*$/gm,
  /^Continue working toward the active goal\.[^]*/g,
  /^## Context Recovery\n[^]*/gm,
  /^Tool execution was interrupted before its result was recorded\..*/gm,
];

const FROM_OTHERS = [
  REMINDER,
  OUR_NOTE,
  /^\[(?:No result was recorded|A part of this message|The call failed|A summary of the earlier).*/gm,
  /^No response requested\.$/g,
  /^<environment_context>[^]*/g,
];

/** For an API that has no place for an image in a result. */
const MOVED_MEDIA = /^Attached media from tool result:$/g;

function historyOf({ protocol, request }, additions, isDropped = () => false) {
  const items = itemsOf(protocol, request);
  const [lines, results] = [[], []];
  let answering;
  for (const { role, text, call, input, result } of items) {
    if (call !== undefined) {
      // Each result is listed under its call, since Kimi sends them as they ended.
      results.push([]);
      lines.push(`call: ${call} ${JSON.stringify(input)}`, results.at(-1));
    } else if (result !== undefined) answering = results[result];
    else if (text !== undefined && !isDropped(text)) {
      const own = [...additions, MOVED_MEDIA].reduce((rest, addition) => rest.replace(addition, ''), text);
      for (const line of own.split('\n'))
        if (line.trim() !== '') (role === 'tool' ? answering : lines).push(`${role}: ${line.trimEnd()}`);
    }
  }
  // How many calls each reply made, which shows that steps were neither merged nor split.
  const steps = items.map(({ call, result }) => (call ? 'c' : result === undefined ? '' : ' ')).join('');
  return { lines: lines.flat(), steps, images: items.flatMap(({ image }) => image ?? []) };
}

/** Kimi sends the partial text of an attempt that failed, and a hand-off does not. */
export const kimisHistory = (sent, failedTexts) => historyOf(sent, FROM_KIMI, (text) => failedTexts.includes(text));

/** Claude Code tells its model of its own commands, and where its own file is. */
const OF_CLAUDE_CODE = [/<(local-command-\w+|command-\w+)>.*<\/\1>/g, /^If you need specific details from before.*/gm];

export const claudesHistory = (sent) => historyOf(sent, [...FROM_OTHERS, ...OF_CLAUDE_CODE]);

export const othersHistory = (sent) => historyOf(sent, FROM_OTHERS);
