// What Kimi and its clients add to a prompt. Its origin is `user` all the same, so only a part's wording tells.
import type { Authorship, ContentPart } from '../../asr/model.js';
import { asList, asObject, type JsonObject } from '../../base/json.js';
import { FROM_HOOK, INJECTED } from './authorship.js';
import type { LaneState } from './state.js';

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

/** Credits a message whose origin is `user`, part by part if the person did not type all of it. */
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
