// A provider that refuses something in the conversation refuses every later prompt too, since each sends it all again.
import { plural } from '../../base/diagnostics.js';
import { InputFile } from '../../base/input-file.js';
import { asNumber, asObject, asString, type JsonObject } from '../../base/json.js';
import { problem, unfixable, type Problem } from './problem.js';
import { allLines, recordsOfType } from './whole-records.js';

/** These statuses are about what was sent. The others are about the account or the service, and pass. */
const REFUSALS = new Set<unknown>([400, 413, 422]);
/** Each of these changes the conversation, after which the provider may take it again. */
const CURES = ['context.undo', 'context.clear', 'context.apply_compaction'];

/** Numbers differ between two tellings of one refusal, since the conversation has grown. */
function refusalIn({ error }: JsonObject): { status?: number; wording: string } | undefined {
  const status = asNumber(asObject(asObject(error)?.details)?.statusCode);
  const wording = (asString(asObject(error)?.message) ?? '').replace(/\w*\d\w*/g, '0');
  return REFUSALS.has(status) ? { status, wording } : undefined;
}

/** The provider's words are not repeated: only a command that has read every session knows the secrets in them. */
export function findRefusals(path: string, id: string): Problem[] {
  using file = new InputFile(path);
  let run: { status?: number; wording: string; line: number; turns: number } | undefined;
  for (const line of allLines(file)) {
    if (run && CURES.some((type) => recordsOfType(type, line).length > 0)) run = undefined;
    for (const refusal of recordsOfType('turn.ended', line).map(refusalIn))
      if (run && refusal?.wording === run.wording) run.turns++;
      else run = refusal && { ...refusal, line: line.number, turns: 1 };
  }
  if (!run || run.turns < 2) return [];
  const cause = `begins the last ${plural(run.turns, 'turn')}, which the provider all refused in the same words (HTTP ${run.status})`;
  const way = `read them with kimi-asr show ${id}; to go on, type /undo ${run.turns + 1} in Kimi, or give a new session what kimi-asr show ${id} --format brief prints`;
  return [unfixable(problem('turns-refused', path, `${cause}; ${way}`, run.line))];
}
