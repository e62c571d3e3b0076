// A reading of a running session has notes that the next line takes back, such as "with no recorded end".
import { isOwnNote, type Entry, type NoteEntry } from './entry.js';
import { opensTurn } from './turns.js';

/** A record states it, so it does not rest on what has yet to be written. */
function isStated({ topic, records: [record] }: NoteEntry): boolean {
  if (record.type === 'inference') return topic === 'info' || record.error?.message !== undefined;
  return topic === 'gap' || record.local?.event !== undefined;
}

export const awaitsApproval = ({ records: [{ local }] }: Entry): boolean => local?.event?.kind === 'approval-asked';

const isSure = (entry: Entry): boolean => entry.kind !== 'note' || (isStated(entry) && !awaitsApproval(entry));

/** Tells which of one agent's entries will stay true, whatever is appended to its journal. */
export function settledAmong(entries: readonly Entry[]): (entry: Entry, at: number) => boolean {
  const lastTurn = entries.findLastIndex(({ records: [record] }) => opensTurn(record));
  const opener = entries[lastTurn];
  const isOpen = opener?.kind === 'message' && opener.turn?.outcome === 'unfinished';
  return (entry, at) => {
    if (entry.kind === 'tool') return entry.result !== undefined || at < lastTurn;
    if (entry.kind === 'message' || isSure(entry)) return true;
    // A queued prompt may yet be delivered.
    if (entry.topic === 'undelivered') return at < lastTurn && !isOpen;
    // The turn's end may yet be recorded, and so may the call that started a subagent or was approved.
    if (entry.topic === 'agent' || entry.topic === 'approval' || isOwnNote(entry)) return at < lastTurn;
    // A request is over once something follows that is not its own.
    const { id } = entry.records[0];
    return entries.slice(at + 1).some((later) => isSure(later) && later.records[0].inferenceId !== id);
  };
}
