// The thin last step from the model to a profile's JSON, and the way back.
import { unlessEmpty, type JsonObject } from '../base/json.js';
import { getMeta, putMeta, type Profile } from './meta.js';
import { KIMI, LOCAL, LOCAL_INFERENCE, type AsrRecord, type Loss, type Native } from './model.js';

/** A record's own fields and what goes under each `_meta` owner, while they are moved about. */
interface Draft {
  core: JsonObject;
  kimi: JsonObject;
  local: JsonObject;
}

/**
 * The record as JSON. `native` stands for its line, and is placed last so that a writer can
 * put the line's own bytes there.
 */
export function spell(record: AsrRecord, profile: Profile, native?: JsonObject): JsonObject {
  const draft = { core: coreOf(record), kimi: { ...record.kimi }, local: { ...record.local } } as unknown as Draft;
  if (record.type === 'session') draft.local.profile = profile;
  if (profile === 'registry') qualify(record, draft);
  else {
    if (record.type === 'tool_result') move(draft.core, 'nativeCallId', draft.kimi);
    draft.kimi.native = native;
  }
  draft.core._meta = unlessEmpty(putMeta(putMeta({}, profile, LOCAL, draft.local), profile, KIMI, draft.kimi));
  if (profile === 'registry') draft.core.native = native;
  return draft.core;
}

/** A loop, because a rest pattern is several times slower. */
function coreOf(record: AsrRecord): JsonObject {
  const core: JsonObject = {};
  for (const name in record)
    if (name !== 'native' && name !== 'kimi' && name !== 'local') core[name] = (record as unknown as JsonObject)[name];
  return core;
}

/** The record as a profile's JSON. A native line that a stream would hold as a blob is left out. */
export function toAsrJson(record: AsrRecord, profile: Profile = 'registry'): JsonObject {
  const native = record.native?.record && { record: record.native.record };
  return JSON.parse(JSON.stringify(spell(record, profile, native))) as JsonObject;
}

/** Moves what the registry entry does not qualify out of the core fields, and declares that. */
function qualify(record: AsrRecord, { core, kimi, local }: Draft): void {
  switch (record.type) {
    case 'session':
      if (record.parent?.callId === undefined) break;
      local.parentCallId = record.parent.callId;
      core.parent = { ...record.parent, callId: undefined };
      core.missing = lossesOf(record, 'registry');
      break;
    case 'session_info':
      if (record.missing) core.missing = lossesOf(record, 'registry');
      break;
    case 'tool_call':
      move(core, 'subagent', local);
      break;
    case 'tool_result':
      move(core, 'content', core, 'displayContent');
      core.capture = { content: { state: 'absent' } };
      break;
    case 'inference':
      move(kimi, 'messageId', local);
      if (record.local?.usageRecord) move(core, 'usage', local);
      if (record.local?.usageRecord === 'alone') core.type = LOCAL_INFERENCE;
      break;
    default:
  }
}

/** The losses that a record declares in a profile. */
export function lossesOf(record: AsrRecord, profile: Profile): Loss[] {
  if (record.type !== 'session' && record.type !== 'session_info') return [];
  const losses = [...(record.missing ?? [])];
  if (profile === 'registry' && record.type === 'session' && record.parent?.callId !== undefined)
    losses.push('subagents');
  if (profile === 'registry' && record.local?.hasUsageRecords) losses.push('accounting_joins');
  return losses;
}

/** The model of one of our records in either profile. Takes `json` apart. */
export function fromAsrJson(json: JsonObject): AsrRecord {
  const { _meta, native: spelledNative, capture: _capture, ...core } = json;
  const [kimi, local] = [getMeta(_meta, KIMI), getMeta(_meta, LOCAL)];
  const native = (spelledNative ?? kimi.native) as JsonObject | undefined;
  delete kimi.native;
  delete local.profile;

  if (core.type === LOCAL_INFERENCE) core.type = 'inference';
  move(core, 'displayContent', core, 'content');
  move(kimi, 'nativeCallId', core);
  move(local, 'subagent', core);
  move(local, 'usage', core);
  move(local, 'messageId', kimi);
  const declared =
    local.parentCallId !== undefined ? 'subagents' : local.hasUsageRecords ? 'accounting_joins' : undefined;
  if (declared) core.missing = (core.missing as Loss[]).filter((loss) => loss !== declared);
  move(local, 'parentCallId', core.parent as JsonObject, 'callId');

  const record = core as unknown as AsrRecord;
  if (native) record.native = ('blob' in native ? { stored: native } : { record: native.record }) as Native;
  if (unlessEmpty(kimi)) record.kimi = kimi;
  if (unlessEmpty(local)) record.local = local;
  return record;
}

function move(from: JsonObject, name: string, to: JsonObject, newName = name): void {
  if (from[name] === undefined) return;
  to[newName] = from[name];
  from[name] = undefined;
}
