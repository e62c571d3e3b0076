// Gives a lane's turns and calls their statuses, and words the notes that tell a reader of events and requests.
import { isCommit, type Gap, type Inference, type LaneEvent, type Outcome, type Vcs } from '../asr/model.js';
import { plural } from '../base/diagnostics.js';
import type { AnyFileChange } from './edits/record-events.js';
import { ownNote, type Entry, type NoteEntry, type Verdict } from './entry.js';
import { callOutcome, statusOf } from './status.js';
import { turnFinder, type TurnSummary } from './turns.js';

export const verdictOf = (outcome: Outcome, undone: boolean): Verdict => ({
  status: statusOf({ outcome, undone }),
  outcome,
});

const UNSTATED: Partial<Record<Outcome, string>> = {
  cancelled: 'Turn cancelled',
  unfinished: 'Turn unfinished: the journal has no last reply, and does not say why',
};

/** A turn that did not complete gets a last entry that says so, unless it has one. */
export function assignStatuses(entries: Entry[], turns: readonly TurnSummary[]): void {
  const turnOf = turnFinder(turns);
  let [turn, own]: [TurnSummary | undefined, Entry[]] = [undefined, []];
  const close = (): void => {
    const note = turn && closingNote(turn, own);
    if (note) entries.push(note);
  };
  for (const entry of entries.splice(0)) {
    const next = turnOf(entry.records[0]);
    if (next !== turn) {
      close();
      [turn, own] = [next, []];
    }
    if (entry.kind === 'tool') Object.assign(entry, verdictOf(callOutcome(entry, turn?.outcome), entry.undone));
    else if (entry.kind === 'message' && turn?.recordId === entry.message.id)
      entry.turn = verdictOf(turn.outcome, entry.undone);
    own.push(entry);
    entries.push(entry);
  }
  close();
}

function closingNote({ recordId, outcome }: TurnSummary, own: readonly Entry[]): NoteEntry | undefined {
  const [first] = own;
  const ending = own.find(({ records: [{ local }] }) => local?.event?.kind === 'turn-ended');
  if (!first || ending?.kind === 'note') return undefined;
  const event = ending?.records[0].local?.event;
  const { topic = 'stopped', text = UNSTATED[outcome] } = (event && noteOnEvent(event)) ?? {};
  const { agentId, undone, inherited } = first;
  return text === undefined ? undefined : { ...ownNote(agentId, `end-of-${recordId}`, topic, text), undone, inherited };
}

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

export const gapText = ({ detail, count = 1 }: Gap): string =>
  `Gap: ${detail}${count > 1 ? ` (${plural(count, 'record')})` : ''}`;

const SCOPES = new Map([
  ['once', ' once'],
  ['session', ' for the session'],
  ['always', ' for good'],
]);

export function approvalText({ decision, scope, by }: { decision: string; scope?: string; by?: string }): string {
  return `Approval: ${decision}${SCOPES.get(scope ?? '') ?? ''}${by ? ` by ${by === 'user' ? 'the user' : by}` : ''}`;
}

export function commitText(record: Partial<Vcs> & { action: string; status: string }): string {
  const { commit, commitPrefix, branch, subject, action, status } = record;
  const what = isCommit(record)
    ? `Commit ${commit ?? commitPrefix ?? '(no ID)'}`
    : `Version control: ${action} (${status})`;
  return `${what}${branch ? ` on ${branch}` : ''}${subject === undefined ? '' : `: ${subject}`}`;
}

export function changeText({ op, path, oldPath, status, actor }: AnyFileChange): string {
  const what = `${op === 'unknown' ? '' : `${op} `}${oldPath === undefined ? '' : `${oldPath} to `}${path}`;
  return `File change: ${what} (${status === 'unknown' ? 'outcome unknown' : status}${actor === undefined ? '' : `, by ${actor}`})`;
}
