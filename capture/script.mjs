// Shorthand for scenario scripts.
import { crc32, deflateSync } from 'node:zlib';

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
  const u32 = (n) => Buffer.from([n >>> 24, n >>> 16, n >>> 8, n]);
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([u32(data.length), body, u32(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.concat([u32(size), u32(size), Buffer.from([8, 2, 0, 0, 0])])),
    chunk('IDAT', deflateSync(rows)),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}
