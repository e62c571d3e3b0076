// Gives a lane's turns and calls their statuses, which only its last record makes certain.
import type { Outcome } from '../asr/model.js';
import { remark, type Entry, type NoteEntry, type Verdict } from './entry.js';
import { noteOnEvent } from './notes.js';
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
export function settle(entries: Entry[], turns: readonly TurnSummary[]): void {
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
  return text === undefined ? undefined : { ...remark(agentId, `end-of-${recordId}`, topic, text), undone, inherited };
}
