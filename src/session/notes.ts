// What a reader of the conversation is told about an event or a request.
import type { Inference, LaneEvent } from '../asr/model.js';
import { plural } from '../base/diagnostics.js';
import type { NoteEntry } from './entry.js';

type Note = Pick<NoteEntry, 'topic' | 'text'>;

const because = (message: string | undefined): string => (message ? `: ${message}` : '');

export function noteOnEvent(event: LaneEvent): Note | undefined {
  switch (event.kind) {
    case 'undo':
      return { topic: 'undo', text: `Undo${event.count === undefined ? '' : ` of ${plural(event.count, 'prompt')}`}` };
    case 'forked':
      return { topic: 'fork', text: 'Forked here: what precedes is inherited' };
    case 'context-cleared':
      return { topic: 'info', text: 'The context was cleared' };
    case 'newer-protocol':
      return { topic: 'gap', text: `This journal demands protocol ${event.version}, and cannot be shown` };
    case 'approval-asked':
      return { topic: 'approval', text: `Approval asked, and not answered${because(event.message)}` };
    case 'plan-missing':
      return { topic: 'gap', text: `The plan file ${event.path} is missing` };
    case 'step-failed':
      return { topic: 'failed', text: `Attempt failed${because(event.message)}` };
    case 'turn-ended': {
      const how = event.reason === 'blocked' ? 'blocked by a hook' : event.reason;
      return {
        topic: event.reason === 'cancelled' ? 'stopped' : 'failed',
        text: `Turn ${how}${because(event.message)}`,
      };
    }
    default:
      return undefined;
  }
}

export function noteOnRequest(inference: Inference, hasNotes: boolean): Note | undefined {
  const { local: { outcome, finishReason, purpose } = {}, usage, error } = inference;
  const what = purpose === 'compaction' ? 'Compaction attempt' : 'Attempt';
  if (outcome === 'failed') return { topic: 'failed', text: `${what} failed${because(error?.message)}` };
  if (!usage && outcome) return { topic: 'stopped', text: `${what} stopped before its reply was complete` };
  if (!usage && !finishReason && hasNotes) return { topic: 'stopped', text: `${what} with no recorded end` };
  return finishReason === 'max_tokens' ? { topic: 'info', text: 'The reply reached the output limit' } : undefined;
}

export const unlinkedText = (agentId: string): string =>
  `Subagent ${agentId} is unlinked: no call is known to have started it`;
