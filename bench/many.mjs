// A home of 10,000 small sessions, where the cost of each session counts for more than that of its bytes.
import assert from 'node:assert/strict';
import { home, kimiAsr, kimiAsrWith, time } from './measure.mjs';
import { BUNDLE, freshExport, heading, medians, row } from './report.mjs';
import { growingSession } from './turn.mjs';

export function many(rounds) {
  const made = home(10_000, 1, 1, 1);
  const session = growingSession(made.dir);
  const full = freshExport(made);
  const view =
    (...args) =>
    () =>
      kimiAsr(...args, '--from', made.dir);
  const { find, list, show } = medians(
    {
      // This is GNU's find.
      find: () => time('find', [made.dir, '-type', 'f', '-printf', '%s %T@']),
      list: view('list', '-n', '20'),
      show: view('show', session.id),
    },
    rounds,
  );
  const input = JSON.stringify({ hook_event_name: 'Stop', session_id: session.id });
  const runHook = () => kimiAsrWith({ input, env: { KIMI_CODE_HOME: made.dir } }, 'export', '--hook', '-o', BUNDLE);
  const { hook } = medians({ hook: () => (session.addTurn(), runHook()) }, rounds);
  assert.match(kimiAsr('verify', BUNDLE, made.dir, '--session', session.id).stdout, /^✓ \d+ lanes? the same\n/);
  session.reset();

  heading(`10,000 small sessions, median of ${rounds}`);
  row('find, with sizes and times', find);
  row('list -n 20, repeated', list, ' × the row above', list.seconds / find.seconds, 1.5);
  row('the same, by memory', list, ' MB', list.megabytes, 120);
  row('show of one session, repeated', show, ' × list', show.seconds / list.seconds, 1.5);
  row('full export, one run', full);
  row("the hook's export after a turn", hook, ' × the row above', hook.seconds / full.seconds, 0.1);
}
