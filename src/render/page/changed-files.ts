// The files that a session changed, each linked to its edits.
import { groupBy } from '../../base/collections.js';
import { plural } from '../../base/diagnostics.js';
import { isAtOrBelow } from '../../base/recorded-path.js';
import type { Transcript } from '../../query/transcript.js';
import { allEntries } from '../../session/entry.js';
import { anchorOfEntry } from './entries.js';
import { markup, type Markup } from './markup.js';

/** More than these are folded. */
const MOST_OPEN = 8;

/** A term and its description, for the list of facts. An undone edit counts, since it stays in the file. */
export function changedFiles({ entries, session: { project } }: Transcript): Markup | undefined {
  const edits = [...allEntries(entries)].flatMap((entry) =>
    (entry.kind === 'tool' ? entry.changes : []).flatMap(({ path, status }) =>
      status === 'applied' ? { path, anchor: anchorOfEntry(entry) } : [],
    ),
  );
  const files = [...groupBy(edits, ({ path }) => path)];
  if (files.length === 0) return undefined;
  const shortened = (path: string): string =>
    project !== null && isAtOrBelow(path, project) ? path.slice(project.length).replace(/^[\\/]/, '') : path;
  const list = markup`<ul class="changed">${files.map(([path, own]) => {
    const each = own.map(
      ({ anchor }, index) =>
        markup` <a href="#${anchor}" aria-label="Edit ${index + 1} of ${shortened(path)}">${index + 1}</a>`,
    );
    return markup`<li><a href="#${own[0]?.anchor}"><code>${shortened(path)}</code></a>${own.length > 1 && markup` <span class="muted">edits${each}</span>`}</li>`;
  })}</ul>`;
  const folded = markup`<details><summary>${plural(files.length, 'file')}</summary>${list}</details>`;
  return markup`<dt>Changed</dt><dd>${files.length > MOST_OPEN ? folded : list}</dd>`;
}
