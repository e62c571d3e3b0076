// What redaction needs to know of Kimi's records.
import { isKnownType } from './map/handlers.js';

/** Whether a key holds a provider's signature, given the other keys of its object. */
export const isSignatureKey = (key: string, siblings: () => string[]): boolean =>
  key === 'thought_signature_b64' || (key === 'encrypted' && siblings().includes('think'));

/** By the ends of those keys: a search that starts with a rare character is quick. */
export const mayHoldSignature = (json: string): boolean => json.includes('ypted"') || json.includes('_b64');

/** Media that stand in a record, or the name of the file that holds them. */
export const isMediaUrl = (text: string): boolean =>
  /^blobref:[^;]+;[0-9a-f]{64}$/.test(text) ||
  /^data:(?:image|audio|video)\/[\w.+-]+;base64,[A-Za-z0-9+/=]*$/.test(text);

const WORDS = new Set(
  `type time event message role content text think origin kind id uuid stepUuid step turnId turnStep part name args
  arguments function toolCalls toolCallId result output isError display path cwd command usage usageScope model modelAlias
  inputOther inputCacheRead inputCacheCreation finishReason rawFinishReason messageId promptId summary contextSummary decision scope
  count reason error info agentId agents subagentId parentToolCallId parentAgentId labels forkedFrom title createdAt updatedAt
  workDir sessionId url imageUrl audioUrl videoUrl image_url audio_url video_url old_string new_string systemPrompt tools
  description parameters mode variant trigger phase protocol_version min_protocol_version created_at user assistant tool system
  main turn session loop compaction prediction injection system_trigger subagent approved rejected cancelled completed failed
  interrupted step.begin step.end content.part tool.call tool.result Read Write Edit Bash Grep Glob Agent AgentSwarm`.split(
    /\s+/,
  ),
);

/** A whole string that is a word of the format. A person's rule leaves it alone: it hides nothing, and the mapper needs it. */
export const isFormatWord = (text: string): boolean => text.length < 40 && (WORDS.has(text) || isKnownType(text));
