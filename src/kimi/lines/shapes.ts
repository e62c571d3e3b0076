// Patterns that prove a line to be sound JSON of a known shape. That is several times quicker than parsing it.
// They match less than JSON allows; a line that none matches is simply parsed.

const PLAIN = String.raw`[^"\\\x00-\x1f]*`;
export const STRING = String.raw`"${PLAIN}(?:\\(?:["\\/bfnrt]|u[\dA-Fa-f]{4})${PLAIN})*"`;
/** Short enough for a double to hold. */
const WHOLE = String.raw`(?:0|[1-9]\d{0,14})`;
export const SCALAR = `(?:${STRING}|${WHOLE}|true|false|null)`;

const NEXT_MEMBER = String.raw`(?:,(?=")|(?=\}))`;
const listOf = (item: string): string => String.raw`\[(?:${item}(?:,(?!\])|(?=\])))*\]`;

/** Any value that is nested no deeper than `levels`. Its keys may repeat. */
export function nested(levels: number): string {
  if (levels === 0) return SCALAR;
  const inner = nested(levels - 1);
  return String.raw`(?:${SCALAR}|\{(?:${STRING}:${inner}${NEXT_MEMBER})*\}|${listOf(inner)})`;
}

/** An object with some of these members, in this order, so that no key can repeat. A bare name is a scalar. */
function inOrder(...members: (string | [name: string, shape: string])[]): string {
  const optional = members
    .map((member) => (typeof member === 'string' ? [member, SCALAR] : member))
    .map(([name, shape]) => `(?:"${name}":${shape}${NEXT_MEMBER})?`);
  return String.raw`\{${optional.join('')}\}`;
}

const MESSAGE = inOrder(
  'role',
  ['content', listOf(inOrder('type', 'text', 'think', 'reasoningKey'))],
  ['toolCalls', listOf(inOrder('type', 'id', 'name', 'arguments', 'rawId'))],
  'toolCallId',
);
const META = inOrder(
  ['model', inOrder('provider', 'model')],
  'source',
  'promptId',
  ['origin', inOrder('kind', 'name')],
  ['usage', inOrder('inputOther', 'output', 'inputCacheRead', 'inputCacheCreation')],
  ['finish', inOrder('finishReason', 'rawFinishReason')],
  'messageId',
  'tracked',
  'createdAt',
  'userMessageId',
);

/** The usual line of the mirror, which is over a third of a 2.1 journal. The group is its time. */
export const MIRROR =
  String.raw`\{"message":${inOrder(['message', MESSAGE], ['meta', META])},` +
  String.raw`"type":"agent\.message\.appended","time":(${WHOLE}),"kind":"event"\}`;
