// What redaction needs to know of Kimi's records.
import { isObject, type Json } from '../../base/json.js';
import type { Place } from '../../redact/grammar.js';
import { isKnownType } from '../map/handlers.js';

/** Whether a key holds a provider's signature, given the other keys of its object. */
export const isSignatureKey = (key: string, siblings: () => readonly string[]): boolean =>
  key === 'thought_signature_b64' || (key === 'encrypted' && siblings().includes('think'));

/** By the ends of those keys: a search that starts with a rare character is quick. */
export const mayHoldSignature = (json: string): boolean => json.includes('ypted"') || json.includes('_b64');

/** Media that stand in a record, or the name of the file that holds them. */
export const isMediaUrl = (text: string): boolean =>
  /^blobref:[^;]+;[0-9a-f]{64}$/.test(text) ||
  /^data:(?:image|audio|video)\/[\w.+-]+;base64,[A-Za-z0-9+/=]*$/.test(text);

const setOf = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

const WORDS = setOf(
  `type time event message role content text think origin kind id uuid stepUuid step turnId turnStep part name args
  arguments function toolCalls toolCallId result output isError display path cwd command usage usageScope model modelAlias
  inputOther inputCacheRead inputCacheCreation finishReason rawFinishReason messageId promptId summary contextSummary decision scope
  count reason error info agentId agents subagentId parentToolCallId parentAgentId labels forkedFrom title createdAt updatedAt
  workDir sessionId url imageUrl audioUrl videoUrl image_url audio_url video_url old_string new_string systemPrompt tools
  description parameters mode variant trigger phase protocol_version min_protocol_version created_at user assistant tool system
  main turn session loop compaction prediction injection system_trigger subagent approved rejected cancelled completed failed
  interrupted step.begin step.end content.part tool.call tool.result input callId root last_opened_at mimeType mediaType size
  Read ReadMediaFile Write Edit Bash Grep Glob Agent AgentSwarm WebSearch FetchURL TodoList EnterPlanMode ExitPlanMode
  AskUserQuestion Skill TaskList TaskOutput TaskStop CronCreate CronDelete CronList CreateGoal GetGoal UpdateGoal
  prompt pattern timeout replace_all line_offset n_lines run_in_background subagent_type resume resume_agent_ids task_id
  append overwrite status pending in_progress done todo todos agent coder explore plan stop_hook goal_continuation init
  properties required items enum default additionalProperties object string number integer boolean array`,
);

/** A whole string that is a word of the format. It hides nothing. */
export const isFormatWord = (text: string): boolean => text.length < 40 && (WORDS.has(text) || isKnownType(text));

/** What the keys and values of an object are. */
export type Zone =
  /** Kimi's own fields. */
  | 'kimi'
  /** ASR's own fields. */
  | 'asr'
  /** A record of an unknown type, or some other file: only the usual envelope is the format's. */
  | 'unknown'
  /** The top level of a tool's arguments. */
  | 'arguments'
  /** People's data, which may use the format's words as keys. */
  | 'data'
  /** JSON that a person or a tool printed. */
  | 'text'
  /** Kimi's fields under keys that are IDs, or that are people's text. */
  | 'by-id'
  | 'by-text'
  /** Text under keys that are IDs. */
  | 'text-by-id';

const ASR_TYPE =
  /^(?:session|session_info|message|tool_call|tool_result|approval|file_change|vcs|inference|gap|(?:com\.moonshot\.kimi-code|local\.kimi-asr)\/\w+)$/;

/** Kimi's files other than journals have no type, so each is known by two of its keys. */
const FILE_KEYS = [
  ['agents', 'createdAt'],
  ['createdAt', 'updatedAt'],
  ['agents', 'id'],
  ['agents', 'title'],
  ['sessionId', 'sessionDir'],
  ['sessionId', 'workDir'],
  ['sessionId', 'deleted'],
  ['sessionId', 'exportedAt'],
  ['taskId', 'status'],
  ['cron', 'prompt'],
  ['callId', 'role'],
];

export function rootZone(value: Json | undefined): Zone {
  if (!isObject(value)) return 'unknown';
  const { type, id } = value;
  if (typeof type === 'string' && isKnownType(type)) return 'kimi';
  if (typeof type === 'string' && typeof id === 'string' && ASR_TYPE.test(type)) return 'asr';
  return type === undefined && FILE_KEYS.some((keys) => keys.every((key) => key in value)) ? 'kimi' : 'unknown';
}

const KIMI_ZONES = new Map<string, Zone>([
  ['args', 'arguments'],
  ['arguments', 'arguments'],
  ['agents', 'by-id'],
  ['toolCallDisplays', 'by-id'],
  ['entries', 'by-text'],
  ['answers', 'text'],
  ...[...setOf('parameters inputSchema custom clientMetadata details value data')].map((key) => [key, 'data'] as const),
]);

/** The zone of an object that stands under `key`, or in a list under it. */
export function memberZone(zone: Zone, key: string, value: Json | undefined): Zone {
  switch (zone) {
    case 'kimi':
      return KIMI_ZONES.get(key) ?? 'kimi';
    case 'asr':
      if (key === 'record') return rootZone(value);
      if (key === 'input') return 'arguments';
      return key === 'inputSchema' ? 'data' : key === 'state' ? 'kimi' : 'asr';
    case 'by-id':
    case 'by-text':
      return 'kimi';
    case 'arguments':
      return key === 'resume_agent_ids' ? 'text-by-id' : 'data';
    case 'text':
      return 'text';
    default:
      return 'data';
  }
}

export function keyPlace(zone: Zone, key: string): Place {
  if (zone === 'asr' || zone === 'by-id' || zone === 'text-by-id') return 'fixed';
  if (zone === 'text' || zone === 'by-text') return zone === 'text' ? 'text' : 'path';
  // A later release of Kimi may add fields.
  return isFormatWord(key) || (zone === 'kimi' && /^[a-z][A-Za-z_]*(?:256|64)?$/.test(key)) ? 'fixed' : 'document';
}

/** IDs, digests, times and versions. */
const ID_KEY = /(?:^ids?|Ids?|^uuid|Uuid|^hash|Hash|^sha256|At|_at|[vV]ersion)$/;

const KIMI_CHOICES = `type kind role status mode scope decision phase trigger variant event source target outcome actor
  operation provider model modelAlias usageScope turnStep forkedFrom finishReason rawFinishReason providerFinishReason
  thinkingEffort thinkingLevel thinkingKeep reasoningKey errorName code titleKind lastTurnReason skillSource skillType
  mimeType mediaType keys`;
const ASR_CHOICES = `ts session namespace method missing author origin visibility requested requestedBy op evidence by
  commit commitPrefix blob data original stopReason reasoningEffort approval purpose usageRecord forkOf from agents
  callOutcome profile nativeType state record objectIdType`;
/** Keys whose value is one of the format's choices, a model's name or a reference. */
const FIXED_KEYS = { kimi: setOf(KIMI_CHOICES), asr: setOf(`${KIMI_CHOICES} ${ASR_CHOICES}`) };

/** Keys that hold one of the format's words in some records, and people's text in others. */
const NAME_KEYS = setOf(
  `name toolName names activeToolNames profileName subagentName subagentNames subagentType subagents agent_name key
  type mode status role subagent_type required`,
);
const PATH_KEYS = setOf('cwd workDir workspaceDir path root sessionDir homedir repo url uri');

export function valuePlace(zone: Zone, key: string, text: () => string): Place {
  if (zone === 'text' || zone === 'text-by-id') return 'text';
  if (PATH_KEYS.has(key)) return 'path';
  // Kimi's word for having no title.
  if (key === 'title' && text() === 'New Session') return 'fixed';
  if (NAME_KEYS.has(key) && isFormatWord(text())) return 'fixed';
  if (zone === 'kimi' || zone === 'asr') return fieldPlace(zone, key.slice(key.lastIndexOf('/') + 1), text);
  if (zone === 'arguments') return key === 'resume' || key === 'task_id' ? 'fixed' : 'text';
  if (zone !== 'unknown') return 'text';
  if (key === '') return 'document';
  return /^(?:(?:agent|turn|call|toolCall)Id|created_at|last_opened_at)$/.test(key) ||
    (key === 'type' && /^[a-z_]+(?:\.[a-zA-Z_]+)+$/.test(text()))
    ? 'fixed'
    : 'text';
}

function fieldPlace(zone: 'kimi' | 'asr', key: string, text: () => string): Place {
  if (key === 'workspaceId') return 'document';
  if (key === 'source' && text() === 'user prompt submit hook') return 'fixed';
  if (ID_KEY.test(key) || (FIXED_KEYS[zone].has(key) && !/\s/.test(text()))) return 'fixed';
  if (key === 'reason' || (zone === 'asr' && (key === 'action' || key === 'name')))
    return /^(?:[a-z_]+|com\.moonshot\.kimi-code|kimi-asr)$/.test(text()) ? 'fixed' : 'text';
  if (key === 'key' && /^(?:file-history\/[0-9a-f]{64}@v\d+|plan\/[a-z-]+\/v\d+\.md)$/.test(text())) return 'fixed';
  if (key === 'arguments' || key === 'args') return 'arguments';
  return /^(?:output|outputTail|text|note)$/.test(key) ? 'output' : 'text';
}
