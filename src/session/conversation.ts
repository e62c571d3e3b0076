// One lane as a person reads it: each call with its approval and result, and marks on what no longer counts.
import {
  isCopy,
  VENDOR_RECORD,
  type Approval,
  type AsrRecord,
  type Ending,
  type FileChange,
  type Inference,
  type LaneEvent,
  type Message,
  type Outcome,
  type Session,
  type TaskExit,
  type ToolCall,
  type ToolResult,
  type Vcs,
} from '../asr/model.js';
import { parseSessionRef } from '../asr/reference.js';
import { upsert } from '../base/collections.js';
import { markUndone, type Entry, type EntryBase, type Frame, type NoteEntry, type ToolEntry } from './entry.js';
import type { LaneSummary } from './lane-summary.js';
import { isInjected, withoutInjected } from './messages.js';
import { assignStatuses, changeText, commitText, gapText, noteOnEvent, noteOnRequest, unlinkedText } from './notes.js';
import { requestsOf } from './request.js';
import type { RecordSink } from './sink.js';
import { Summariser } from './summariser.js';
import { takenBack } from './turns.js';

export class Conversation implements RecordSink {
  readonly entries: Entry[] = [];

  /** The entries that start or resume each child. */
  readonly callers = new Map<string, Entry[]>();
  /** How each child's run ended, by the entry that started it. */
  readonly reports = new Map<Entry, Map<string, Outcome>>();
  /** What a member of a swarm was given to work on. */
  item?: string;
  /** Injected messages that were left out. */
  folded = 0;
  readonly #summariser: Summariser;
  readonly #calls = new Map<string | undefined, ToolEntry>();
  /** Calls that still waited when their ID came again, by their record's ID. */
  readonly #repeated = new Map<string | undefined, ToolEntry>();
  readonly #approvals = new Map<string | undefined, NoteEntry>();
  /** Requests for approval that neither an answer nor their call has followed yet. */
  readonly #asked = new Map<string | undefined, NoteEntry>();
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

  get header(): Session | undefined {
    return this.#frame.header;
  }

  /** Gives each turn and call its status, after the last record. */
  end(): void {
    this.#withdrawStops();
    assignStatuses(this.entries, this.summary.turns);
  }

  get #hasNotes(): boolean {
    return this.#frame.header?.local?.hasNotes === true;
  }

  add(full: AsrRecord): void {
    this.#summariser.add(full);
    const record: AsrRecord = { ...full, native: undefined };
    if (record.local?.taskExit) this.#taskExit(record, record.local.taskExit);
    switch (record.type) {
      case 'session':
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
        this.#note(record, 'gap', gapText(record));
        break;
      default:
        this.item ??= record.local?.item;
        if (record.local?.event) this.#event(record, record.local.event);
        for (const child of record.local?.agents ?? []) this.#spawned(record, child);
        if (record.local?.undelivered) this.#undelivered(record, record.local.undelivered);
    }
    for (const ending of record.local?.endings ?? []) this.#ended(ending);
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
    for (const repo of repos) this.#frame.repos.push(repo);
    for (const loss of missing) this.#frame.missing.push(loss);
  }

  #taskExit(record: AsrRecord, { callId, exitCode }: TaskExit): void {
    const entry = this.#calls.get(callId);
    if (!entry) return;
    entry.exitCode = exitCode;
    // A notice or a result that states it has an entry of its own.
    if (record.type === VENDOR_RECORD) (entry.related ??= []).push(record);
  }

  #ended({ agentId = '', callId, outcome }: Ending): void {
    const call = this.#calls.get(callId);
    if (call) call.ending = outcome;
    const caller = call ?? this.callers.get(agentId)?.at(-1);
    if (caller) upsert(this.reports, caller, () => new Map<string, Outcome>()).set(agentId, outcome);
  }

  /** Its record comes at the end of the lane, and it is shown where Kimi accepted it. */
  #undelivered(record: AsrRecord, { line, text }: { line: number; text: string }): void {
    const next = this.entries.findIndex(
      ({ records: [{ local }] }) => (local?.line ?? local?.undelivered?.line ?? 0) > line,
    );
    const note: NoteEntry = { ...this.#base(record), kind: 'note', topic: 'undelivered', text };
    this.entries.splice(next < 0 ? this.entries.length : next, 0, note);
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
      status: 'unknown',
      outcome: 'unknown',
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
    const message = { ...full, content: shown ? full.content : withoutInjected(full) };
    // The record's status is that of its whole step, but here the calls have their own.
    if (message.local?.replyEnded) message.status = 'complete';
    // A hook's refusal is injected too, but says why the turn ended.
    if (isInjected(message) && !shown && message.local?.event) this.#event(message, message.local.event);
    else if (isInjected(message) && !shown) this.folded++;
    else if (message.content.length > 0 || message.role !== 'assistant')
      this.entries.push({ ...this.#base(message), kind: 'message', message });
  }

  #call(call: ToolCall): void {
    const earlier = this.#calls.get(call.callId);
    // An approval precedes its call, and stood as a note until now.
    const approval = this.#withdraw(this.#approvals, call.callId);
    this.#withdraw(this.#asked, call.callId);

    const entry = Object.assign(this.#tool(call), { call });
    entry.ambiguous = call.local?.unpaired === 'repeats';
    // Notes name the call that each result answers, so an ID that comes again in a later step leaves no doubt.
    if (earlier && !earlier.result && earlier.call?.inferenceId === call.inferenceId) {
      earlier.ambiguous = entry.ambiguous = true;
      this.#repeated.set(earlier.call?.id, earlier);
    }
    this.#calls.set(call.callId, entry);
    if (approval) attach(entry, approval.records[0] as Approval);
    const linked = parseSessionRef(call.subagent?.session ?? '')?.agentId;
    for (const child of call.local?.agents ?? (linked ? [linked] : [])) this.#calledBy(child, entry);
  }

  #withdraw(notes: Map<string | undefined, NoteEntry>, callId: string | undefined): NoteEntry | undefined {
    const note = notes.get(callId);
    if (note) this.entries.splice(this.entries.lastIndexOf(note), 1);
    notes.delete(callId);
    return note;
  }

  #result(result: ToolResult): void {
    const called = this.#calls.get(result.callId ?? result.nativeCallId);
    const answered = result.local?.answers?.record;
    const isLatest = result.callId !== undefined || (answered !== undefined && called?.call?.id === answered);
    const joined = isLatest ? called : this.#repeated.get(answered);
    if (joined) joined.ambiguous = false;
    else if (called && !called.result) called.ambiguous = true;
    joined?.records.push(result);
    const entry = Object.assign(joined ?? this.#tool(result), { result });
    for (const child of result.local?.agents ?? []) this.#calledBy(child, entry);
  }

  #effect(record: FileChange | Vcs): void {
    const entry = this.#calls.get(record.callId);
    if (!entry) {
      if (!this.#hasNotes) this.#note(record, 'info', record.type === 'vcs' ? commitText(record) : changeText(record));
      return;
    }
    entry.records.push(record);
    if (record.type === 'vcs') entry.commits.push(record);
    else entry.changes.push(record);
  }

  #approval(approval: Approval): void {
    this.#withdraw(this.#asked, approval.callId);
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
    const note = noteOnRequest(inference, this.#hasNotes);
    if (note) this.#note(inference, note.topic, note.text);
    else {
      // A request's record follows all that it produced. One that produced no entry goes with the entry before it.
      const entry = this.entries.at(-1);
      if (entry) (entry.related ??= []).push(inference);
    }
  }

  /** A request that made calls had its whole reply, whatever became of those. Its record may stand before them. */
  #withdrawStops(): void {
    const calls = new Map(
      this.entries.flatMap((entry) => (entry.kind === 'tool' && entry.call ? [[entry.call.inferenceId, entry]] : [])),
    );
    for (const entry of this.entries.splice(0)) {
      const [record] = entry.records;
      const call = record.local?.outcome === 'interrupted' ? calls.get(record.id) : undefined;
      if (call) (call.related ??= []).push(record, ...(entry.related ?? []));
      else this.entries.push(entry);
    }
  }

  #event(record: AsrRecord, event: LaneEvent): void {
    if (event.kind === 'undo')
      for (const entry of takenBack(this.entries, ({ records: [first] }) => first.id, event.from))
        if (entry.kind !== 'note' || entry.topic !== 'undo') markUndone(entry);
    const note = noteOnEvent(event);
    if (!note) return;
    if (event.kind === 'approval-asked') this.#ask(record, event.callId, note.text);
    else this.#note(record, note.topic, note.text);
  }

  /** A call that is open already shows itself. */
  #ask(record: AsrRecord, callId: string | undefined, text: string): void {
    const call = this.#calls.get(callId);
    if (!call || call.result) this.#asked.set(callId, this.#note(record, 'approval', text));
  }

  /** A spawn record names its call. One that names none of the lane's, as for `/init`, gets a note. */
  #spawned(record: AsrRecord, child: string): void {
    const named = this.#calls.get(record.local?.callId);
    const last = this.callers.get(child)?.at(-1);
    if (named && !named.ambiguous) this.#calledBy(child, named);
    else if (!last || (last.kind === 'tool' ? last.result !== undefined : last !== this.entries.at(-1)))
      this.#calledBy(child, this.#note(record, 'agent', unlinkedText(child)));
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
