// Lets a session of a benchmark home go on for one more turn, as Kimi would.
import { appendFileSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { home } from './measure.mjs';

const firstSessionIn = (dir) => {
  const [project] = readdirSync(join(dir, 'sessions'));
  return join(dir, 'sessions', project, readdirSync(join(dir, 'sessions', project))[0]);
};
const journalOf = (session) => join(session, 'agents/main/wire.jsonl');

export function growingSession(dir) {
  const session = firstSessionIn(dir);
  const [journal, statePath] = [journalOf(session), join(session, 'state.json')];
  const [{ size }, state] = [statSync(journal), readFileSync(statePath, 'utf8')];
  let seed = 100;
  return {
    id: basename(session),
    cwd: JSON.parse(state).cwd,
    /** The lines come from a home of another seed, so that no ID repeats. */
    addTurn() {
      const donor = home(1, 1, ++seed);
      const text = readFileSync(journalOf(firstSessionIn(donor.dir)), 'utf8');
      donor.discard();
      appendFileSync(journal, text.slice(text.lastIndexOf('\n', text.indexOf('"turn.prompt"')) + 1));
      writeFileSync(statePath, JSON.stringify({ ...JSON.parse(state), updatedAt: JSON.parse(state).updatedAt + seed }));
    },
    reset() {
      truncateSync(journal, size);
      writeFileSync(statePath, state);
    },
  };
}
