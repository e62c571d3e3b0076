// Settings, the system prompt and the tool table.
import type { Message, Session, SessionInfo } from '../../asr/model.js';
import { MAIN } from '../../asr/reference.js';
import { asList, asName, asObject, asString, unlessEmpty } from '../../base/json.js';
import { asAbsolutePath, pathKey } from '../../base/recorded-path.js';
import type { Body } from './slot.js';
import type { Handler, LaneState } from './state.js';

export const instructions = (text: string): Body<Message> => ({
  type: 'message',
  role: 'system',
  author: 'harness',
  origin: 'instructions',
  content: [{ type: 'text', text }],
});

/** `config.update` and `profile.bind`. */
export const configUpdate: Handler = (record, slot, lane) => {
  const cwd = asAbsolutePath(record.cwd) ?? asAbsolutePath(asObject(record.environmentDisclosure)?.cwd);
  if (lane.header && cwd !== undefined) noteFolder(lane.header, cwd);
  lane.cwd = cwd ?? lane.cwd;
  lane.modelAlias = asName(record.modelAlias) ?? lane.modelAlias;
  const profileName = asName(record.profileName);
  lane.profileName = profileName ?? lane.profileName;

  const reasoningEffort = asName(record.thinkingEffort ?? record.thinkingLevel);
  const agentSettings = unlessEmpty({
    mode: lane.planning ? undefined : profileName,
    modelSettings: reasoningEffort === undefined ? undefined : { reasoningEffort },
  });
  if (agentSettings) slot.project({ type: 'session_info', agentSettings });
  if (typeof record.systemPrompt === 'string') slot.project(instructions(record.systemPrompt));
};

/** A move changes the state, and leaves the journal as it is. A subagent may simply have a folder of its own. */
function noteFolder(header: Session, cwd: string): void {
  header.cwd ??= cwd;
  if (header.sessionId === MAIN && pathKey(cwd) !== pathKey(header.cwd)) (header.local ??= {}).formerCwd ??= cwd;
}

/** Tools may run on another machine from here on, where the session's directory means nothing. */
export const environmentBinding: Handler = (record, _slot, lane) => {
  lane.cwd = asAbsolutePath(record.cwd) ?? (record.environmentId === 'local' ? lane.context.cwd : undefined);
};

export const permissionMode: Handler = (record, slot) => {
  if (record.mode !== undefined) slot.project({ type: 'session_info', agentSettings: { approval: record.mode } });
};

export const planEnter: Handler = (_record, slot, lane) => {
  lane.planning = true;
  slot.project({ type: 'session_info', agentSettings: { mode: 'plan' } });
};

export const planExit: Handler = (_record, slot, lane) => {
  if (lane.planning) slot.project({ type: 'session_info', agentSettings: { mode: lane.profileName ?? null } });
  lane.planning = false;
};

export const toolsSnapshot: Handler = (record, slot, lane) => {
  if (!Array.isArray(record.tools)) return;
  const hash = asString(record.hash) ?? '';
  const tools = asList(record.tools).flatMap((value) => {
    const { name, description, parameters } = asObject(value) ?? {};
    return typeof name === 'string' ? [{ name, description: asString(description), inputSchema: parameters }] : [];
  });
  lane.toolTables.set(hash, tools);
  slot.project(offerTools(hash, lane));
};

export function offerTools(hash: string, lane: LaneState): Body<SessionInfo> {
  lane.toolsHash = hash;
  return { type: 'session_info', tools: lane.toolTables.get(hash) };
}
