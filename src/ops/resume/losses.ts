// What the source of a new session is known to lack, which the person, the model and the new session are all told.
import { EXCERPT_SUFFIX, textOf } from '../../asr/model.js';
import { diagnostic, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { PRODUCER } from '../../base/version.js';
import type { Transcript } from '../../query/transcript.js';
import { isNote } from '../../session/dialogue.js';
import type { Frame } from '../../session/entry.js';

const DAMAGED = 'Part of the record was damaged, so something may be missing.';
const EXCERPT = 'The record was only an excerpt of the session, so something may be missing.';

const frameOf = ({ entries }: Transcript): Frame | undefined => entries.find(({ frame }) => frame)?.frame;

/** A shown session mixes its agents, and lacks the records that say what an undo or a compaction took away. */
export function refuseShown(transcript: Transcript): void {
  if (frameOf(transcript)?.header?.producer.name !== PRODUCER + EXCERPT_SUFFIX) return;
  const cause = `this file of session ${transcript.session.id} was written by show --format jsonl, and does not say what its model would see`;
  throw new UsageError(`${cause}; give --from the session's Kimi home, or a bundle that kimi-asr export wrote`);
}

export const isExcerpt = (transcript: Transcript): boolean => frameOf(transcript)?.missing.includes('excerpt') === true;

/** Other agents have no place for a loss but our note. A brief may follow its first line, and may quote anything. */
const wasSaidBefore = ({ entries }: Transcript, sentence: string): boolean =>
  entries.some(
    (entry) =>
      entry.kind === 'message' &&
      isNote(entry.message) &&
      textOf(entry.message.content).split('\n', 1)[0]?.includes(sentence),
  );

const hadLossBefore = (transcript: Transcript): boolean =>
  [DAMAGED, EXCERPT].some((sentence) => wasSaidBefore(transcript, sentence));

/** These go into the note. An earlier note that said one of them may not travel, as after a compaction. */
export function lossSentences(transcript: Transcript): string[] {
  const hasExcerpt = isExcerpt(transcript) || wasSaidBefore(transcript, EXCERPT);
  const hasDamage = wasSaidBefore(transcript, DAMAGED) || transcript.session.damaged;
  return [...(hasDamage ? [DAMAGED] : []), ...(hasExcerpt ? [EXCERPT] : [])];
}

export const isPartial = (transcript: Transcript): boolean => lossSentences(transcript).length > 0;

/** The reading of a damaged session has warned of that already. */
export function lossWarnings(transcript: Transcript): Diagnostic[] {
  const { id, damaged } = transcript.session;
  const warning = (cause: string): Diagnostic[] => [
    diagnostic('damage', id, `${cause}, so the new session may lack a part of the conversation`),
  ];
  if (isExcerpt(transcript)) return warning('its record declares that it is an excerpt');
  return !damaged && hadLossBefore(transcript) ? warning('was made from a session that was damaged or partial') : [];
}
