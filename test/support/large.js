// A session of 2,000 tool calls and 100 subagents.
import { call, native, part, prompt, result, step, tokens, toolStep } from './journal.js';

const CODE = 'export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n'.repeat(
  10,
);
const range = (length) => Array.from({ length }, (_, index) => index);

const work = (name, calls) =>
  range(calls).flatMap((index) => {
    const [uuid, path] = [`${name}-${index}`, `src/file${index}.js`];
    return index % 5 === 0
      ? toolStep(uuid, 'Edit', { path, old_string: 'item.price', new_string: 'item.price * item.count' }, 'Replaced')
      : toolStep(uuid, 'Read', { path }, `${CODE}// end of ${uuid}`);
  });

const turnOf = (index) => [
  prompt(`Task ${index}`),
  ...work(`main${index}`, 9),
  ...step(`spawn${index}`, [
    call(`spawn${index}`, `c${index}`, 'Agent', { prompt: `Explore ${index}`, description: `Part ${index}` }),
    native('subagent.spawned', {
      subagentId: `agent-${index}`,
      subagentName: 'explore',
      parentToolCallId: `c${index}`,
    }),
    result(`c${index}`, 'Done'),
  ]),
  ...step(`reply${index}`, [part(`reply${index}`, `Task **${index}** is done.`)], {
    usage: tokens(100, 50, 90 * index),
  }),
];

const childOf = (index) => [
  prompt(`Explore ${index}`, { kind: 'system_trigger', name: 'subagent' }),
  ...work(`child${index}`, 10),
];

export const largeSession = () => ({
  lanes: {
    main: range(100).flatMap(turnOf),
    ...Object.fromEntries(range(100).map((index) => [`agent-${index}`, childOf(index)])),
  },
});
