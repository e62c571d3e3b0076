// The files that a session changed, each linked to its edits.
import { plural } from '../../base/diagnostics.js';
import type { Transcript } from '../../query/transcript.js';
import { changedFiles as filesChangedIn } from '../../session/changed-files.js';
import { foldersOf } from '../transcript/head.js';
import { anchorOfEntry } from './entries.js';
import { markup, type Markup } from './markup.js';

/** More than these are folded. */
const MOST_OPEN = 8;

/** A term and its description, for the list of facts. */
export function changedFiles(transcript: Transcript): Markup | undefined {
  const files = filesChangedIn(transcript.entries, foldersOf(transcript));
  if (files.length === 0) return undefined;
  const list = markup`<ul class="changed">${files.map(({ name, edits }) => {
    const each = edits.map(
      (edit, index) =>
        markup` <a href="#${anchorOfEntry(edit)}" aria-label="Edit ${index + 1} of ${name}">${index + 1}</a>`,
    );
    return markup`<li><a href="#${anchorOfEntry(edits[0])}"><code>${name}</code></a>${edits.length > 1 && markup` <span class="muted">edits${each}</span>`}</li>`;
  })}</ul>`;
  const folded = markup`<details><summary>${plural(files.length, 'file')}</summary>${list}</details>`;
  return markup`<dt>Changed</dt><dd>${files.length > MOST_OPEN ? folded : list}</dd>`;
}
