// Fits sections of Markdown into a number of characters.
import { sum } from '../../base/collections.js';
import { plural } from '../../base/diagnostics.js';

/** A section's text in at most `room` characters, as long as there is room for a line. */
export type Fit = (room: number) => string;

/** The short sections stay whole, and the long ones share the rest evenly. */
export function share(room: number, fits: readonly Fit[]): string[] {
  const sections = fits.map((fit) => ({ fit, text: fit(room) }));
  for (const [index, section] of sections.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const own = Math.floor(room / (sections.length - index));
    if (section.text.length > own) section.text = section.fit(own);
    room -= section.text.length;
  }
  return sections.map(({ text }) => text);
}

export const cut = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, Math.max(0, length - 1)).replace(/\p{Cs}$/u, '')}…`;

/** A list that gives up items at one end, and says how many. */
export function list(items: readonly string[], ifNone: string, keep: 'first' | 'last' = 'last'): Fit {
  const lines = (keep === 'last' ? items.toReversed() : items).map((item) => `- ${item}`);
  const rest = (count: number): string =>
    `- _(${plural(count, keep === 'last' ? 'earlier one' : 'later one')} left out)_`;
  return (room) => {
    if (lines.length === 0) return ifNone;
    let spare = sum(lines, ({ length }) => length + 1) <= room + 1 ? Infinity : room - rest(lines.length).length;
    const kept = lines.filter(({ length }) => (spare -= length + 1) >= 0);
    if (kept.length < lines.length) kept.push(rest(lines.length - kept.length));
    return (keep === 'last' ? kept.reverse() : kept).join('\n');
  };
}

/** Keeps as much of a text as fits once `format` has added to it. */
export function opening(text: string, format: (part: string) => string): Fit {
  return (room) => {
    let length = Math.min(text.length, Math.max(room, 1));
    for (;;) {
      const formatted = format(cut(text, length));
      if (formatted.length <= room || length <= 1) return formatted;
      length = Math.max(1, Math.min(length - 1, Math.floor((length * room) / formatted.length)));
    }
  };
}
