// Tells who wrote a message, or each part of it. The role does not say: most user-role messages are Kimi's own.
import type { Authorship, ContentPart } from '../../asr/model.js';
import { asList, asName, asObject, type JsonObject } from '../../base/json.js';
import type { LaneState } from './state.js';

const INJECTED: Authorship = { author: 'harness', origin: 'injected' };
const FROM_HOOK: Authorship = { author: 'hook', origin: 'injected' };
const COMMAND: Authorship = { author: 'harness', origin: 'command' };

export function authorship(origin: JsonObject | undefined): Authorship {
  switch (origin?.kind) {
    case 'user':
      return { author: 'human', origin: origin.inTurn === true ? 'queued' : 'prompt' };
    case 'shell_command':
      return { author: origin.phase === 'input' ? 'human' : 'tool', origin: 'command' };
    // The person typed a name; the text is a template's.
    case 'skill_activation':
      return origin.trigger === 'user-slash' ? COMMAND : INJECTED;
    case 'plugin_command':
      return COMMAND;
    case 'system_trigger':
      if (origin.name === 'subagent') return { author: 'agent', origin: 'prompt' };
      return origin.name === 'stop_hook' ? FROM_HOOK : INJECTED;
    case 'injection':
    case 'retry':
      return INJECTED;
    case 'hook_result':
      return FROM_HOOK;
    case 'task':
    case 'background_task':
      return { author: 'harness', origin: 'notice' };
    case 'cron_job':
    case 'cron_missed':
      return { author: 'harness', origin: 'scheduled' };
    case 'compaction_summary':
      return { author: 'harness', origin: 'compaction' };
    default:
      return {};
  }
}

/** A short name for an origin other than the person, such as `injection:plan_mode`. */
export function sourceOf(origin: JsonObject | undefined): string | undefined {
  const kind = asName(origin?.kind);
  if (!origin || kind === undefined || kind === 'user') return undefined;
  const detail = asName(
    origin.variant ?? origin.name ?? origin.skillName ?? origin.commandName ?? origin.event ?? origin.phase,
  );
  return detail === undefined ? kind : `${kind}:${detail}`;
}

/** The inputs that Kimi counts when it undoes. */
export const isUndoable = (origin: JsonObject | undefined): boolean =>
  origin === undefined || (origin.inTurn !== true && (origin.kind === 'user' || origin.trigger === 'user-slash'));

const ATTACHED_FILE = /^Attached file ".{0,1024}?" \([^()\n]{0,200}, \d+ bytes\): (.+) — open it with the Read tool$/;

/** Text that stands alone in a part. Both ends must match, so that a prompt which quotes one stays the person's. */
interface Wording {
  opens: string;
  closes: string;
}

const IMPORT: Wording = { opens: '<imported_context source="', closes: '</imported_context>' };
const CAPTION: Wording = { opens: '<system>Image compressed to fit model limits:', closes: '</system>' };
const OMITTED_IMAGE: Wording = { opens: '[Image omitted: ', closes: 'try again.]' };
const ADDITIONS: Wording[] = [
  IMPORT,
  CAPTION,
  OMITTED_IMAGE,
  { opens: '<system>The user has imported context from ', closes: '</system>' },
  { opens: '<resource uri="', closes: '</resource>' },
  { opens: '<resource_link uri="', closes: '" />' },
  { opens: '<image path="', closes: '"></image>' },
  { opens: '<video path="', closes: '"></video>' },
];

const isWorded = (part: ContentPart, { opens, closes }: Wording): boolean =>
  part.type === 'text' && part.text.startsWith(opens) && part.text.endsWith(closes);

/** The VS Code extension puts the first before or after the typed text, and Kimi Work the second before it. */
const CLIENT_CONTEXT =
  /\n?<system>Editor context \(use only if relevant to user's query\): .{1,1024}<\/system>\n|^<meta [^<>]{0,200}?\b(?:awareness|timestamp)="[^<>]{0,200}\/>\s*/;

export interface Prompt {
  who: Authorship;
  content: ContentPart[];
}

/** Credits a message whose origin is `user`. Kimi and its clients add parts to it, which only their wording gives away. */
export function creditPrompt(message: JsonObject, { who, content }: Prompt, lane: LaneState): Prompt {
  const natives = asList(message.content);
  let skills = asList(asObject(message.origin)?.skillActivations).length;
  const parts = content.flatMap((part, index): ContentPart[] => {
    const source = asObject(asObject(natives[index])?.meta)?.source;
    if (source === 'user prompt submit hook') return [{ ...part, ...FROM_HOOK }];
    if (skills-- > 0 || isAddition(part, lane)) return [{ ...part, ...INJECTED }];
    return apartFromClientContext(part);
  });
  if (parts.every(({ author }) => author === undefined)) return { who, content };
  // An import adds to the context, and asks nothing.
  if (parts.some((part) => isWorded(part, IMPORT)) && parts.every(({ author }) => author !== undefined))
    return { who: INJECTED, content };
  return { who: { origin: who.origin }, content: parts.map((part) => (part.author ? part : { ...part, ...who })) };
}

function isAddition(part: ContentPart, lane: LaneState): boolean {
  if (part.type !== 'text') return false;
  const attached = ATTACHED_FILE.exec(part.text)?.[1];
  lane.named.expect(attached, 'attachments');
  const wording = ADDITIONS.find((candidate) => isWorded(part, candidate));
  if (wording === CAPTION) lane.named.expectOriginals(part.text);
  else if (wording === OMITTED_IMAGE) lane.losses.add('media');
  return attached !== undefined || wording !== undefined;
}

function apartFromClientContext(part: ContentPart): ContentPart[] {
  const match = part.type === 'text' ? CLIENT_CONTEXT.exec(part.text) : null;
  if (!match) return [part];
  const [before, after] = [match.input.slice(0, match.index), match.input.slice(match.index + match[0].length)];
  if (before !== '' && after !== '') return [part];
  const typed = (text: string): ContentPart[] => (text === '' ? [] : [{ type: 'text', text }]);
  return [...typed(before), { type: 'text', text: match[0], ...INJECTED }, ...typed(after)];
}
