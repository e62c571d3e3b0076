// Remembers where a session was handed over to, since the session itself is not changed and cannot say so.
import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CLAUDE_CODE, PROGRAM_NAMES } from '../../agents/names.js';
import { causeOf, diagnostic, isFileFault, unlessFileFault, type Diagnostic } from '../../base/diagnostics.js';
import { readWhole } from '../../base/input-file.js';
import { makeDir, replaceFile } from '../../base/output-file.js';
import { entryAt } from '../../base/paths.js';
import { keyedDigest, seal, unseal } from '../../base/private-key.js';
import { shellWord } from '../../base/shell-words.js';
import type { Clock } from '../../base/time.js';
import { userFolder } from '../../base/user-folder.js';
import type { Agent } from '../../query/choices.js';

interface EarlierHandOff {
  agent: Agent;
  /** These are the new session's. */
  id: string;
  file: string;
  /** The file had this time when it was written. */
  at: number;
}

interface SessionName {
  agentName: string;
  nativeId: string;
}

const PURPOSE = 'hand-offs';

const listFile = ({ agentName, nativeId }: SessionName): string =>
  join(userFolder('state'), PURPOSE, keyedDigest(PURPOSE, `${agentName}\n${nativeId}`));

/** The newest comes first. The list is sealed, because a path may turn out to hold a secret. */
function readHandOffs(session: SessionName): EarlierHandOff[] {
  const text = unlessFileFault(() => unseal(readWhole(listFile(session)), PURPOSE))?.toString();
  return text === undefined ? [] : (JSON.parse(text) as EarlierHandOff[]);
}

/** Returns a warning if it cannot. */
export function rememberHandOff(session: SessionName, handOff: Omit<EarlierHandOff, 'at'>): Diagnostic[] {
  const file = listFile(session);
  try {
    makeDir(dirname(file));
    replaceFile(
      file,
      seal(JSON.stringify([{ ...handOff, at: statSync(handOff.file).mtimeMs }, ...readHandOffs(session)]), PURPOSE),
    );
    return [];
  } catch (error) {
    if (!isFileFault(error)) throw error;
    return [diagnostic('state-unwritable', dirname(file), `${causeOf(error)}; this hand-off is not remembered`)];
  }
}

const changedAt = ({ file }: EarlierHandOff): number | undefined => unlessFileFault(() => entryAt(file))?.mtimeMs;

/** For each agent that the session went to, names the copy that was worked in last, and the way on from there. */
export function handOffWarnings(session: SessionName, goesOnIn: Agent, isNew: boolean, clock: Clock): Diagnostic[] {
  // Whoever hands a session over once more need not hear of a copy that was never used.
  const present = readHandOffs(session).filter((each) => (changedAt(each) ?? 0) > (goesOnIn === 'kimi' ? 0 : each.at));
  const latest = present.toSorted((a, b) => (changedAt(a) ?? 0) - (changedAt(b) ?? 0));
  return Array.from(new Map(latest.map((handOff) => [handOff.agent, handOff])).values(), (handOff) => {
    const when = `this session was handed over to ${PROGRAM_NAMES[handOff.agent]} on ${clock.reading(handOff.at)}`;
    const what = isNew ? '; this run has made another session, which' : ', and';
    return diagnostic('handed-over', handOff.file, `${when}${what} lacks whatever was done there; ${wayOn(handOff)}`);
  });
}

function wayOn(handOff: EarlierHandOff): string {
  const { agent, id, file } = handOff;
  if (agent === 'kimi') return `to go on from there, run kimi-asr resume ${id}`;
  if (agent !== 'claude-code')
    return 'to bring that into Kimi, convert its session to ASR and give that to kimi-asr resume --from';
  const isCurrent = (back: EarlierHandOff): boolean =>
    back.agent === 'kimi' && changedAt(back) !== undefined && back.at >= (changedAt(handOff) ?? 0);
  const back = readHandOffs({ agentName: CLAUDE_CODE, nativeId: id }).find(isCurrent);
  return back
    ? `that has come back to Kimi, so to go on from there, run kimi-asr resume ${back.id}`
    : `to bring that into Kimi, run kimi-asr resume --from ${shellWord(file)}`;
}
