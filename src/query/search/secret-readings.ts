// What a search's text would have become, were it a secret or had one in it. Sessions are searched as they are shown.
import { possibleMarkers } from '../../redact/marking.js';
import { builtInHits, hasTokenPrefix, settle } from '../../redact/text.js';
import { mayHoldSecret, readingsOf, WORDS } from '../../redact/words.js';

export interface Reading {
  marker: string;
  /** The secret as the text has it. */
  secret: string;
  /** What to look for in its place. */
  text: string;
}

const MOST_READINGS = 128;

export function secretReadings(text: string): Reading[] {
  const readings: Reading[] = [];
  // A bundle that a release before 0.3.0 wrote has the other of a value's two markers.
  const add = (secret: string, identity = secret, before = '', after = ''): void => {
    for (const marker of possibleMarkers(identity)) readings.push({ marker, secret, text: before + marker + after });
  };
  // Where a rule knows the secret, its name is no part of the question.
  for (const { start, end, identity } of settle(text, builtInHits(text))) add(text.slice(start, end), identity);
  const whole = text.trim();
  if (whole !== '') add(whole);
  // A name may be one that no rule knows, or have had another form in the session.
  const named = /^(?:export )?[\w.-]+ ?[=:] ?(["']?)(.+)\1$/.exec(whole)?.[2];
  if (named !== undefined) add(named);
  for (const { 0: word, index } of text.matchAll(WORDS))
    for (const { start, end } of readingsOf(word)) {
      const secret = word.slice(start, end);
      if (readings.length < MOST_READINGS && mayHoldSecret(secret))
        add(secret, secret, text.slice(0, index + start), text.slice(index + end));
    }
  return [...new Map(readings.map((reading) => [reading.text, reading])).values()];
}

/** Whether the text has a word that is unlike ordinary ones, or the start of a key. */
export const looksLikeSecret = (text: string): boolean => mayHoldSecret(text) || hasTokenPrefix(text);
