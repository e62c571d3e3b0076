// Shorthand for scenario scripts.
import { deflateSync } from 'node:zlib';
import { pngFile } from './png.mjs';

export const tool = (name, args, id) => ({ name, args, id });
export const bash = (command, id) => tool('Bash', { command }, id);
export const read = (path, id) => tool('Read', { path }, id);
export const edit = (path, old_string, new_string) => tool('Edit', { path, old_string, new_string });
export const agent = (description, prompt, more = {}, id) => tool('Agent', { description, prompt, ...more }, id);

/** A reply that only calls tools. */
export const calls = (...tools) => ({ tools });
/** A reply that ends the turn. */
export const say = (text, more) => ({ text, ...more });
/** A subagent's last reply, long enough that Kimi does not ask for a fuller one. */
export const report = (text, more) =>
  say(
    `${text} I read the relevant files in full, compared them with the README and the test script, ` +
      'and found nothing else that bears on the question. No other files were changed, and there is no follow-up work left for the caller.',
    more,
  );
/** A reply to a compaction request. */
export const summary = (text, more) => say(`SUMMARY: ${text}`, more);

/** A square PNG of noise, so that it stays large when compressed. */
export function png(size, seed = 1) {
  const rows = Buffer.alloc(size * (size * 3 + 1));
  for (let i = 0; i < rows.length; i++) {
    seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
    if (i % (size * 3 + 1) !== 0) rows[i] = seed >>> 24;
  }
  return pngFile(size, size, 2, deflateSync(rows));
}
