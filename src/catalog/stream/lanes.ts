// A family's streams as records, with its links stated in the agent IDs that views use.
import { readAnyStream } from '../../asr/any-stream.js';
import { readHeader } from '../../asr/checked-lines.js';
import { isCopy, type AsrRecord, type ParentSession, type ToolCall } from '../../asr/model.js';
import { normalReference } from '../../asr/reference.js';
import { isOurs } from '../../asr/validate/registry.js';
import { groupBy } from '../../base/collections.js';
import { annotate, type ContextItem } from '../../kimi/map/annotate.js';
import type { LaneReading, OpenLane } from '../reader.js';
import { creditToLeadingPart } from './authorship.js';

export interface StreamLane {
  agentId: string;
  path: string;
  reference: string;
  parentId?: string;
  /** The parent's call that started it, if its own header says so. */
  callId?: string;
  /** The ID under which the source of a fork is shown. */
  forkOf?: string;
  parentSession?: ParentSession;
}

export const openStreams = (streams: StreamLane[], { redactor, standalone }: LaneReading): OpenLane[] =>
  streams.map((lane) => ({
    agentId: lane.agentId,
    path: lane.path,
    *records() {
      const header = readHeader(lane.path);
      const link = isOurs(header) ? undefined : linker(lane, streams);
      const context: ContextItem[] = [];
      for (const record of readAnyStream(lane.path, header)) {
        link?.(record);
        if (!standalone) delete record.native;
        const shown = redactor?.value(record) ?? record;
        // An earlier release wrote fewer notes, and without its bundle a stream cannot be mapped again.
        if (!link) annotate(shown, context);
        if (shown.native?.record) shown.native.bytes = Buffer.from(JSON.stringify(shown.native.record));
        yield shown;
      }
    },
  }));

function linker(lane: StreamLane, family: readonly StreamLane[]): (record: AsrRecord) => void {
  const byReference = new Map(family.map((member) => [member.reference, member]));
  const started = groupBy(
    family.filter(({ parentId }) => parentId === lane.agentId),
    ({ callId }) => callId,
  );
  return (record) => {
    const { parentId, forkOf, parentSession } = lane;
    if (record.type === 'session') record.local = { ...record.local, parentId, forkOf, parentSession };
    else if (record.type === 'message') creditToLeadingPart(record);
    if ((record.type !== 'tool_call' && record.type !== 'tool_result') || isCopy(record)) return;
    const { session } = (record as Pick<ToolCall, 'subagent'>).subagent ?? {};
    const named = session === undefined ? undefined : byReference.get(normalReference(session));
    const children = [
      ...(named ? [named] : []),
      ...((record.type === 'tool_call' ? started.get(record.callId) : undefined) ?? []),
    ];
    if (children.length > 0)
      record.local = { ...record.local, agents: [...new Set(children.map(({ agentId }) => agentId))] };
    if (session !== undefined && !named) record.local = { ...record.local, absentAgents: [normalReference(session)] };
  };
}
