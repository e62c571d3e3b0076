// A record's text up to its native line, which stands last. The two commonest kinds of record have a quicker way.
import type { Json, JsonObject } from '../base/json.js';
import type { Profile } from './meta.js';
import { KIMI, LOCAL, VENDOR_RECORD, type AsrRecord, type Native } from './model.js';
import { spell } from './profile.js';

export const OPENING = '"native":{"record":';
export const PLACEHOLDER = 0;
export const CLOSING: Record<Profile, string> = { registry: '}}', '0.1': '}}}}' };

export interface Output {
  write(data: string | Uint8Array): void;
}

export interface NativeWithOutput extends Native {
  /** A tool's output in the line, and the bytes there that `JSON.stringify` would make of it too. */
  output?: { text: string; json: Buffer };
}

export function writeHead(out: Output, record: AsrRecord, profile: Profile): void {
  if (isBareVendorRecord(record)) out.write(vendorHead(record, profile));
  else if (!writeResultHead(out, record, profile))
    out.write(head(spell(record, profile, { record: PLACEHOLDER }), profile));
}

const head = (spelled: JsonObject, profile: Profile): string =>
  JSON.stringify(spelled).slice(0, -1 - CLOSING[profile].length);

const STAND_IN = '\0';
const STAND_IN_JSON = JSON.stringify(STAND_IN);

/** Copies a tool's output from its line, which is many times quicker than spelling it again. Returns whether it could. */
function writeResultHead(out: Output, record: AsrRecord, profile: Profile): boolean {
  const { output } = record.native as NativeWithOutput;
  const part = record.type === 'tool_result' && record.content?.length === 1 ? record.content[0] : undefined;
  if (!output || part?.type !== 'text' || part.text !== output.text) return false;
  const spelled = spell(record, profile, { record: PLACEHOLDER });
  spelled[spelled.content ? 'content' : 'displayContent'] = [{ ...part, text: STAND_IN }] as Json;
  const text = head(spelled, profile);
  const at = text.indexOf(STAND_IN_JSON);
  // Some other text may look like the stand-in.
  if (text.includes(STAND_IN_JSON, at + 1)) return false;
  out.write(text.slice(0, at));
  out.write(output.json);
  out.write(text.slice(at + STAND_IN_JSON.length));
  return true;
}

const BARE_FIELDS = new Set(['type', 'id', 'ts', 'native', 'local', 'turnId', 'inferenceId']);

/** One that says only where its line stands. Most records do. */
function isBareVendorRecord(record: AsrRecord): boolean {
  if (record.type !== VENDOR_RECORD || record.local?.line === undefined) return false;
  for (const name in record) if (!BARE_FIELDS.has(name)) return false;
  for (const name in record.local) if (name !== 'line') return false;
  return true;
}

const BEFORE_LINE: Record<Profile, string> = {
  registry: `,"_meta":{"${LOCAL}/line":`,
  '0.1': `,"_meta":{"${LOCAL}":{"line":`,
};
const AFTER_LINE: Record<Profile, string> = { registry: `},${OPENING}`, '0.1': `},"${KIMI}":{${OPENING}` };
const BEFORE_ID = `{"type":"${VENDOR_RECORD}","id":"`;

/** Gives what `head` would, in a fraction of the time. Only the turn's ID is not ours, and may need escapes. */
function vendorHead({ id, ts, turnId, inferenceId, local }: AsrRecord, profile: Profile): string {
  let text = ts === undefined ? `${BEFORE_ID}${id}"` : `${BEFORE_ID}${id}","ts":"${ts}"`;
  if (turnId !== undefined) text += `,"turnId":${JSON.stringify(turnId)}`;
  if (inferenceId !== undefined) text += `,"inferenceId":"${inferenceId}"`;
  return `${text}${BEFORE_LINE[profile]}${local?.line}${AFTER_LINE[profile]}`;
}
