// For redaction: which strings of an ASR record are structure, which a person's rule must leave alone.
import { fixedSpans } from '../../kimi/redaction/fixed-parts.js';
import * as kimi from '../../kimi/redaction/vocabulary.js';
import type { Grammar } from '../../redact/grammar.js';
import type { Known } from '../../redact/known.js';
import { Redactor } from '../../redact/redactor.js';

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

/** The objects within a record whose keys are the format's, or those of our own notes. */
const STRUCTURES = words(`agent producer parent copiedFrom subagent model usage cost exec error locations repos edits
  before after settings resource local event taskExit answers endings compaction undelivered kimi lane state agents
  change printed moves files unnamedCommits runs keptPieces parentSession`);

/** IDs, times, enums and encoded bytes. */
const FIXED = words(`type id ts turnId inferenceId formatVersion sessionId namespace startedAt endedAt updatedAt name
  version method source session record kind callId nativeCallId parentCallId approvalId missing role author origin phase
  status visibility mimeType data blob requestedBy decision by scope op actor action evidence requested provider currency
  stopReason reason from agents absentAgents agentId parentId forkOf outcome purpose finishReason modelAlias taskId fault
  callOutcome trigger sha256 copy unpaired`);

const PATHS = words('cwd formerCwd path oldPath repo');

export const ASR_GRAMMAR: Grammar = {
  // Our own streams carry Kimi's lines, signatures and all if they are verbatim.
  isSignatureKey: kimi.isSignatureKey,
  mayHoldSignature: kimi.mayHoldSignature,
  isMediaUrl: kimi.isMediaUrl,
  isFormatWord: (text) => FIXED.has(text) || kimi.isFormatWord(text),
  rootZone: () => 'record',
  memberZone(zone, key) {
    if (zone === 'text' || zone === 'arguments') return zone;
    if (key === 'input') return 'arguments';
    return key === 'content' ? 'part' : STRUCTURES.has(key) ? zone : 'text';
  },
  keyPlace: (zone) => (zone === 'text' || zone === 'arguments' ? 'text' : 'fixed'),
  valuePlace(zone, key) {
    if (zone === 'text' || zone === 'arguments' || (zone === 'part' && key === 'name')) return 'text';
    return FIXED.has(key) ? 'fixed' : PATHS.has(key) ? 'path' : 'text';
  },
  fixedSpans: (text, place) => (place === 'path' ? fixedSpans(text, place) : []),
  salvage: () => [],
  messageWith: (text) => ({ type: 'text', text }),
};

export const streamRedactor = (known: Known): Redactor => new Redactor(ASR_GRAMMAR, known);
