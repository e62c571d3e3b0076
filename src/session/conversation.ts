// One lane as a person reads it: each call with its approval and result, and marks on what no longer counts.
import {
  isCopy,
  VENDOR_RECORD,
  type Approval,
  type AsrRecord,
  type FileChange,
  type Inference,
  type LaneEvent,
  type Message,
  type Session,
  type TaskExit,
  type ToolCall,
  type ToolResult,
  type Vcs,
} from '../asr/model.js';
import { parseSessionRef } from '../asr/reference.js';
import { plural } from '../base/diagnostics.js';
import type { Entry, EntryBase, Frame, NoteEntry, ToolEntry } from './entry.js';
import type { LaneSummary } from './lane-summary.js';
import { isInjected, ownParts } from './messages.js';
import { requestsOf } from './request.js';
import { isForeign, type RecordSink } from './sink.js';
import { Summariser } from './summariser.js';
import { takenBack } from './turns.js';

export class Conversation implements RecordSink {
  readonly entries: Entry[] = [];

  /** The entries that start or resume each child. */
  readonly callers = new Map<string, Entry[]>();
  role?: string;
  /** Injected messages that were left out. */
  folded = 0;
  readonly #summariser: Summariser;
  readonly #calls = new Map<string | undefined, ToolEntry>();
  readonly #approvals = new Map<string | undefined, NoteEntry>();
  readonly #frame: Frame = { repos: [], missing: [] };

  /** `showInjected` is asked with the record's ID. */
  constructor(
    readonly agentId: string,
    private readonly showInjected: (recordId: string) => boolean,
  ) {
    this.#summariser = new Summariser(agentId);
  }

  /** Ask for it after the last record. */
  get summary(): LaneSummary {
    return this.#summariser.end();
  }

  get #isForeign(): boolean {
    return this.#frame.header !== undefined && isForeign(this.#frame.header);
  }

  add(full: AsrRecord): void {
    this.#summariser.add(full);
    const record: AsrRecord = { ...full, native: undefined };
    if (record.local?.taskExit) this.#taskExit(record, record.local.taskExit);
    switch (record.type) {
      case 'session':
        this.role = record.parent?.role;
        this.#frame.header = record;
        this.#declare(record);
        break;
      case 'session_info':
        this.#declare(record);
        break;
      case 'message':
        this.#message(record);
        break;
      case 'tool_call':
        this.#call(record);
        break;
      case 'tool_result':
        this.#result(record);
        break;
      case 'approval':
        this.#approval(record);
        break;
      case 'file_change':
      case 'vcs':
        this.#effect(record);
        break;
      case 'inference':
        this.#inference(record);
        break;
      case 'gap':
        this.#note(record, 'gap', `Gap: ${record.detail}`);
        break;
      default:
        if (record.local?.event) this.#event(record, record.local.event);
        for (const child of record.local?.agents ?? []) this.#spawned(record, child);
    }
  }

  #base(record: AsrRecord): EntryBase {
    return {
      agentId: this.agentId,
      records: [record],
      undone: false,
      inherited: isCopy(record),
      runs: [],
      frame: this.#frame,
    };
  }

  #declare({ repos = [], missing = [] }: Pick<Partial<Session>, 'repos' | 'missing'>): void {
    this.#frame.repos.push(...repos);
    this.#frame.missing.push(...missing);
  }

  #taskExit(record: AsrRecord, { callId, exitCode }: TaskExit): void {
    const entry = this.#calls.get(callId);
    if (!entry) return;
    entry.exitCode = exitCode;
    // A notice or a result that states it has an entry of its own.
    if (record.type === VENDOR_RECORD) (entry.related ??= []).push(record);
  }

  #note(record: AsrRecord, topic: NoteEntry['topic'], text: string): NoteEntry {
    const entry: NoteEntry = { ...this.#base(record), kind: 'note', topic, text };
    this.entries.push(entry);
    return entry;
  }

  #tool(record: ToolCall | ToolResult): ToolEntry {
    const entry: ToolEntry = {
      ...this.#base(record),
      kind: 'tool',
      ambiguous: false,
      approvals: [],
      changes: [],
      commits: [],
    };
    this.entries.push(entry);
    return entry;
  }

  #message(full: Message): void {
    const shown = this.showInjected(full.id);
    const message = shown ? full : { ...full, content: ownParts(full) };
    if (isInjected(message) && !shown) this.folded++;
    else if (message.content.length > 0 || message.role !== 'assistant')
      this.entries.push({ ...this.#base(message), kind: 'message', message });
  }

  #call(call: ToolCall): void {
    const earlier = this.#calls.get(call.callId);
    // An approval precedes its call, and stood as a note until now.
    const approval = this.#approvals.get(call.callId);
    if (approval) this.entries.splice(this.entries.lastIndexOf(approval), 1);
    this.#approvals.delete(call.callId);

    const entry = Object.assign(this.#tool(call), { call, ambiguous: earlier !== undefined });
    if (earlier) earlier.ambiguous = true;
    this.#calls.set(call.callId, entry);
    if (approval) attach(entry, approval.records[0] as Approval);
    const linked = parseSessionRef(call.subagent?.session ?? '')?.agentId;
    for (const child of (this.#isForeign ? call.local?.agents : linked && [linked]) || []) this.#calledBy(child, entry);
  }

  #result(result: ToolResult): void {
    const called = this.#calls.get(result.callId ?? result.nativeCallId);
    const joined = result.callId === undefined ? undefined : called;
    if (called && !joined) called.ambiguous = true;
    joined?.records.push(result);
    const entry = Object.assign(joined ?? this.#tool(result), { result });
    for (const child of result.local?.agents ?? []) this.#calledBy(child, entry);
  }

  #effect(record: FileChange | Vcs): void {
    const entry = this.#calls.get(record.callId);
    if (!entry || (entry.ambiguous && this.#isForeign)) {
      const what =
        record.type === 'vcs' ? `Version control: ${record.action}` : `File change: ${record.op} ${record.path}`;
      if (this.#isForeign) this.#note(record, 'info', `${what} (${record.status})`);
      return;
    }
    entry.records.push(record);
    if (record.type === 'vcs') entry.commits.push(record);
    else entry.changes.push(record);
  }

  #approval(approval: Approval): void {
    const open = this.#calls.get(approval.callId);
    if (open && !open.result && !open.ambiguous) attach(open, approval);
    else
      this.#approvals.set(
        approval.callId,
        this.#note(
          approval,
          'approval',
          `Approval ${approval.decision}: ${approval.subject ?? approval.callId ?? 'an action'}`,
        ),
      );
  }

  #inference(inference: Inference): void {
    const { local: { outcome, finishReason, purpose } = {}, usage, error } = inference;
    const what = purpose === 'compaction' ? 'Compaction attempt' : 'Attempt';
    if (outcome === 'failed')
      this.#note(inference, 'failed', `${what} failed${error?.message ? `: ${error.message}` : ''}`);
    else if (!usage && outcome)
      this.#note(inference, 'failed', `${what} failed or was interrupted before its reply was complete`);
    else if (!usage && !finishReason && !this.#isForeign)
      this.#note(inference, 'failed', `${what} with no recorded end`);
    else if (finishReason === 'max_tokens') this.#note(inference, 'info', 'The reply reached the output limit');
    else {
      // A request's record follows all that it produced. One that produced no entry goes with the entry before it.
      const entry = this.entries.at(-1);
      if (entry) (entry.related ??= []).push(inference);
    }
  }

  #event(record: AsrRecord, event: LaneEvent): void {
    const because = 'message' in event && event.message ? `: ${event.message}` : '';
    if (event.kind === 'undo') {
      for (const entry of takenBack(this.entries, ({ records: [first] }) => first.id, event.from))
        entry.undone ||= entry.kind !== 'note' || entry.topic !== 'undo';
      this.#note(record, 'undo', `Undo${event.count === undefined ? '' : ` of ${plural(event.count, 'prompt')}`}`);
    } else if (event.kind === 'forked') this.#note(record, 'fork', 'Forked here: what precedes is inherited');
    else if (event.kind === 'context-cleared') this.#note(record, 'info', 'The context was cleared');
    else if (event.kind === 'newer-protocol')
      this.#note(record, 'gap', `This journal demands protocol ${event.version}, and cannot be shown`);
    else
      this.#note(
        record,
        'failed',
        `${event.kind === 'step-failed' ? 'Attempt failed' : `Turn ${event.reason}`}${because}`,
      );
  }

  /** A spawn record falls between a call and its result. One with no call, as for `/init`, gets a note. */
  #spawned(record: AsrRecord, child: string): void {
    const waiting = this.entries
      .slice(-200)
      .filter(
        (entry): entry is ToolEntry => entry.kind === 'tool' && !entry.result && entry.call?.subagent !== undefined,
      );
    const last = this.callers.get(child)?.at(-1);
    if (last && (waiting.includes(last as ToolEntry) || last === this.entries.at(-1))) return;
    const swarm = waiting.findLast(({ call }) => call?.subagent?.session === undefined);
    this.#calledBy(child, swarm ?? this.#note(record, 'agent', `Subagent ${child} runs`));
  }

  #calledBy(child: string, entry: Entry): void {
    const callers = this.callers.get(child) ?? [];
    if (!callers.includes(entry)) this.callers.set(child, [...callers, entry]);
  }
}

function attach(entry: ToolEntry, approval: Approval): void {
  entry.approvals.push(approval);
  entry.records.push(approval);
}

/** The entry that holds a record; for a request, the first that it produced, else the nearest before it. */
export function findEntry({ entries, summary }: Conversation, recordId: string): Entry | undefined {
  const direct = entries.find(({ records }) =>
    records.some(({ id, inferenceId }) => id === recordId || inferenceId === recordId),
  );
  const request = requestsOf(summary).find((each) => each.recordId === recordId);
  return (
    direct ??
    (request === undefined
      ? undefined
      : (entries.findLast((entry) => Date.parse(entry.records[0].ts ?? '') <= (request.at ?? 0)) ?? entries[0]))
  );
}
