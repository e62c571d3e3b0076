// A made-up month of work on three projects, with weekends off. The README's picture of the usage page shows it.
import { makeHome } from './home.js';
import { T0 } from './journal.js';
import { Metered, textOfSize } from './metered.js';

const DAY = 86_400_000;
const TASKS = [
  ['shop', 'k3', 'Fix the cart total when a quantity is above one'],
  ['blog', 'k3', 'Move the feed to the new template'],
  ['shop', 'kimi-k2.5', 'Add tests for the tax rules'],
  ['billing', 'k3', 'Find why invoices are sent twice'],
  ['billing', 'kimi-k2.5', 'Upgrade the payment library'],
];

function sessionOn(day, number) {
  const [project, model, task] = TASKS[(day + 2 * number) % TASKS.length];
  const session = new Metered({ now: T0 + day * DAY + (number * 5 - 3) * 3_600_000, model }).ask(task);
  if (day % 4 === number) session.run('npm run build', textOfSize(6000 + 500 * day));
  for (let at = 0; at < 8 + ((day * 7 + number * 5) % 17); at++) session.run(`cat src/${at}.js`, textOfSize(700));
  if (day % 7 === 2 && number === 0) session.fail(429);
  if (day % 5 === 1) session.reply().pause(70).ask('Go on.');
  const id = `session_${(0x1f3a5c77 * (3 * day + number + 9)).toString(16).slice(-8)}-0000-4000-8000-000000000000`;
  return [id, { lanes: { main: session.reply().records }, state: { cwd: `/home/dev/${project}` } }];
}

export function monthOfWork() {
  const days = Array.from({ length: 27 }, (_, at) => at + 1).filter((day) => day % 7 !== 0 && day % 7 !== 6);
  return makeHome(
    Object.fromEntries(days.flatMap((day) => [0, 1, 2].slice(0, 1 + (day % 3)).map((at) => sessionOn(day, at)))),
  );
}
