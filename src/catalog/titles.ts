// A title as the name of a session. Only redacted titles are compared, so that no guess at a secret can be tested.
import { fullListing, type BriefListing } from '../session/listing.js';
import { excerpt } from '../session/messages.js';
import { ambiguous } from './selection.js';

export interface ListedRow {
  id: string;
  listed: BriefListing;
}

const folded = (text: string): string => text.normalize().toLowerCase().replace(/\s+/g, ' ').trim();

export function idAndTitle({ id, listed }: ListedRow): string {
  const { title } = fullListing(listed);
  return title === null ? id : `${id} (${excerpt(title, 60)})`;
}

/** The session with that title, or else the one whose title holds the text. Throws `UsageError` if there are several. */
export function idByTitle(rows: readonly ListedRow[], wanted: string): string | undefined {
  // A list cuts a long title, and the person may paste it as it stands there.
  const text = folded(wanted).replace(/…$/, '');
  const titled = rows.map((row) => ({ ...row, title: folded(fullListing(row.listed).title ?? '') }));
  const partial = text === '' ? [] : titled.filter(({ title }) => title.includes(text));
  const whole = partial.filter(({ title }) => title === text);
  const matches = whole.length > 0 ? whole : partial;
  if (matches.length > 1) throw ambiguous(wanted, matches.map(idAndTitle));
  return matches[0]?.id;
}
