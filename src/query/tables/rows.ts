// The rows that a session and a lane's records give.
import { isCommit, type AsrRecord } from '../../asr/model.js';
import type { Verdict } from '../../session/entry.js';
import type { ListedSession } from '../../session/listing.js';
import type { RecordSink } from '../../session/sink.js';
import { WaitingCalls } from '../../session/waiting-calls.js';
import { TABLES, type Cell, type Columns, type Place, type Put } from './columns.js';

const rowOf = <Source>(columns: Columns<Source>, source: Source): Cell[] =>
  Object.values(columns).map(([, cell]) => cell(source));

export const sessionRow = (session: ListedSession): Cell[] => rowOf(TABLES.sessions, session);

export class LaneRows implements RecordSink {
  readonly #calls = new WaitingCalls<Place>(({ call, extra: place, result, ambiguous, approvals, exitCode, ending }) =>
    this.put(
      'tool_calls',
      rowOf(TABLES.tool_calls, { ...call, ...place, call, result, ambiguous, approvals, exitCode, ending }),
    ),
  );

  /** `turnOf` is given every record, and says what became of its turn. */
  constructor(
    private readonly sessionId: string,
    private readonly agentId: string,
    private readonly turnOf: (record: AsrRecord) => Verdict | undefined,
    private readonly put: Put,
  ) {}

  add(record: AsrRecord): void {
    const { sessionId, agentId, put } = this;
    const place = { sessionId, agentId, turn: this.turnOf(record) };
    this.#calls.add(record);
    if (record.type === 'tool_call') this.#calls.open(record, place);
    else if (record.type === 'message') put('messages', rowOf(TABLES.messages, { ...record, ...place }));
    else if (record.type === 'inference') put('inferences', rowOf(TABLES.inferences, { ...record, ...place }));
    else if (record.type === 'file_change') put('file_changes', rowOf(TABLES.file_changes, { ...record, ...place }));
    else if (record.type === 'approval') put('approvals', rowOf(TABLES.approvals, { ...record, ...place }));
    else if (record.type === 'vcs' && isCommit(record)) put('commits', rowOf(TABLES.commits, { ...record, ...place }));
  }

  /** Call it after the last record. A call that is still open was never answered. */
  end(): void {
    this.#calls.end();
  }
}
