// Maps the pieces of a model step: its loop events, its request and its usage record.
import { asObject, asString } from '../../base/json.js';
import { partOf } from './content.js';
import { instructions, offerTools } from './settings.js';
import type { Handler } from './state.js';
import { toolCall, toolResult } from './tool.js';

export const loopEvent: Handler = (record, slot, lane) => {
  const event = asObject(record.event);
  const { steps } = lane;
  // A baseline that no call follows at once is that of a subagent's edit.
  if (event?.type !== 'tool.call' && lane.baselines.size > 0) lane.baselines.clear();
  if (event?.type !== 'step.begin' && lane.toolsHash === undefined) lane.losses.add('tools');
  switch (event?.type) {
    case 'step.begin':
      lane.inOpening = false;
      lane.turnPhase = 'running';
      slot.step = steps.begin(event, slot, lane.modelAlias);
      break;
    case 'content.part': {
      const step = (slot.step = steps.stepOf(event.stepUuid, event, slot, lane.modelAlias));
      step.parts.push(partOf(event.part, slot, lane));
      step.lastPart = slot;
      break;
    }
    case 'tool.call':
      toolCall(event, slot, lane, (slot.step = steps.stepOf(event.stepUuid, event, slot, lane.modelAlias)));
      break;
    case 'tool.result': {
      const result = asObject(event.result);
      // A result names no step of its own.
      slot.step = steps.callerOf(event.toolCallId);
      toolResult(result ?? {}, event, result ? 'completed' : 'unknown', slot, lane);
      break;
    }
    case 'step.end': {
      const step = (slot.step = steps.stepOf(event.uuid, event, slot, lane.modelAlias));
      step.end = { event, slot };
      if (event.finishReason !== 'tool_use') lane.turnPhase = undefined;
      break;
    }
    default:
      lane.countUnknown(`context.append_loop_event/${asString(event?.type) ?? ''}`, slot.line);
  }
};

export const llmRequest: Handler = (record, slot, lane) => {
  lane.steps.request(record, slot);
  // A snapshot is written once, so the return to an earlier tool table shows only here.
  const hash = asString(record.toolsHash);
  if (record.kind !== 'compaction' && hash !== undefined && hash !== lane.toolsHash) {
    if (lane.toolTables.has(hash)) slot.derive(offerTools(hash, lane));
    else lane.losses.add('tools');
  }
  if (typeof record.systemPrompt === 'string') slot.derive(instructions(record.systemPrompt));
};

export const usageRecord: Handler = (record, slot, lane) => {
  lane.steps.report(record, slot);
  // The reply has only now come in, so what the file history said until here was about a subagent's edits.
  if (lane.baselines.size > 0) lane.baselines.clear();
};
