// What a search's text would have become, were it a secret or had one in it. Sessions are searched as they are shown.
import { markerFor } from '../../redact/marker.js';
import { builtInHits, hasTokenPrefix, settle } from '../../redact/text.js';
import { mayHoldSecret, readingsOf, WORDS } from '../../redact/words.js';

export interface Reading {
  marker: string;
  /** The secret as the text has it. */
  secret: string;
  /** What to look for in its place. */
  text: string;
}

const MOST_READINGS = 64;

export function secretReadings(text: string): Reading[] {
  const whole = text.trim();
  // Where a rule knows the secret, its name is no part of the question.
  const readings = settle(text, builtInHits(text)).map(({ start, end, identity }): Reading => {
    const secret = text.slice(start, end);
    const marker = markerFor(identity ?? secret);
    return { marker, secret, text: marker };
  });
  if (whole !== '') readings.push({ marker: markerFor(whole), secret: whole, text: markerFor(whole) });
  // A name may be one that no rule knows, or have had another form in the session.
  const named = /^(?:export )?[\w.-]+ ?[=:] ?(["']?)(.+)\1$/.exec(whole)?.[2];
  if (named !== undefined) readings.push({ marker: markerFor(named), secret: named, text: markerFor(named) });
  for (const { 0: word, index } of text.matchAll(WORDS)) {
    for (const { start, end } of readingsOf(word)) {
      const secret = word.slice(start, end);
      if (readings.length >= MOST_READINGS || !mayHoldSecret(secret)) continue;
      const marker = markerFor(secret);
      readings.push({ marker, secret, text: text.slice(0, index + start) + marker + text.slice(index + end) });
    }
  }
  return [...new Map(readings.map((reading) => [reading.text, reading])).values()];
}

/** Whether the text has a word that is unlike ordinary ones, or the start of a key. */
export const looksLikeSecret = (text: string): boolean => mayHoldSecret(text) || hasTokenPrefix(text);
