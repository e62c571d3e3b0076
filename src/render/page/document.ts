// The page of one session.
import { textOf } from '../../asr/model.js';
import { groupBy, sum } from '../../base/collections.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import type { Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { changedFiles } from '../../session/changed-files.js';
import { excerpt, isSummary, ownParts, withoutLeadingTag } from '../../session/messages.js';
import { sizeOf } from '../../session/tokens.js';
import { opensTurn } from '../../session/turns.js';
import { factsOf, foldersOf, footnotesOf } from '../transcript/head.js';
import { itemText } from '../transcript/wording.js';
import { chartOf } from './chart.js';
import { anchorOfAgent, anchorOfEntry, EntryRenderer } from './entries.js';
import { pageFrame, THEME_BUTTON } from './frame.js';
import { anchorOf, markup, type Markup } from './markup.js';
import { oneTurnOf } from './one-turn.js';

export function* renderHtml(whole: Transcript, clock: Clock): Generator<string> {
  const isOneTurn = whole.recordId !== undefined;
  const transcript = isOneTurn ? oneTurnOf(whole) : whole;
  const { session, agentId, recordId } = transcript;
  const title = session.title ?? 'Untitled session';
  const { head, end } = pageFrame(excerpt(title), ['page']);
  yield markup`${head}
<body data-focus="${recordId !== undefined && anchorOf(agentId, recordId)}">
<a class="skip" href="#conversation">Skip to the conversation</a>
<header class="bar">
<button id="menu" type="button" aria-controls="outline" aria-expanded="false">Outline</button>
<div role="search"><input id="find" type="search" placeholder="Find  ( / )" aria-label="Find in this session" autocomplete="off"><output id="found" aria-live="polite"></output><button id="previous" type="button" aria-label="Previous match">↑</button><button id="next" type="button" aria-label="Next match">↓</button></div>
<button id="expand" type="button" aria-pressed="false">Expand</button>
${THEME_BUTTON}
</header>
<nav id="outline" aria-label="Outline"><h2>Prompts</h2><ol>${outlineOf(transcript)}</ol><h2>Agents</h2>${agentTree(transcript)}</nav>
<main>
<h1 id="${anchorOfAgent(agentId)}">${excerpt(title, 200)}</h1>
<dl>${factsOf(transcript, clock, isOneTurn).map(({ label, value }) => markup`<dt>${label}</dt><dd>${value}</dd>`)}${changedFilesFact(transcript)}</dl>
${chartOf(transcript)}
<section id="conversation" tabindex="-1" aria-label="Conversation">
`.source;
  const renderer = new EntryRenderer(clock);
  for (const entry of transcript.entries) yield renderer.entry(entry).source;
  const notes = [
    ...footnotesOf(transcript),
    ...(isOneTurn ? ['This page holds one turn of the session.'] : []),
    'Known secrets are redacted; read the page before you share it.',
  ];
  yield markup`</section>
<footer>${notes.map((note) => markup`<p>${note}</p>`)}<p class="keys">Keys: / finds, j and k move between prompts.</p></footer>
</main>
${end}`.source;
}

function outlineOf({ entries }: Transcript): Markup[] {
  return entries.flatMap((entry) => {
    if (entry.kind !== 'message') return [];
    const compaction = isSummary(entry.message);
    if (!compaction && !opensTurn(entry.message)) return [];
    const classes = [compaction && 'compaction', entry.undone && 'undone', entry.inherited && 'inherited']
      .filter(Boolean)
      .join(' ');
    const label = compaction
      ? 'Compaction'
      : excerpt(withoutLeadingTag(textOf(ownParts(entry.message))), 90) || '(no text)';
    return [markup`<li class="${classes}"><a href="#${anchorOfEntry(entry)}">${label}</a></li>`];
  });
}

function agentTree({ agents, agentId: rootId }: Transcript): Markup {
  const [root, ...others] = agents;
  // Agents come parents first, so a parent that is not yet listed is unknown or part of a cycle.
  const seen = new Set([rootId]);
  const children = groupBy(others, ({ agentId, parentId = rootId }) => {
    const parent = seen.has(parentId) ? parentId : rootId;
    seen.add(agentId);
    return parent;
  });
  const branch = (lanes: Transcript['agents'] | undefined): Markup | undefined =>
    lanes &&
    markup`<ul>${lanes.map(({ agentId, role, item, requests }) => {
      const tokens = sum(requests, (request) => (request.inherited ? 0 : sizeOf(request)));
      return markup`<li><a href="#${anchorOfAgent(agentId)}"><span>${agentId}${role !== undefined && ` · ${role}`}${itemText(item)}</span><span class="muted">${tokens > 0 && groupDigits(tokens)}</span></a>${branch(children.get(agentId))}</li>`;
    })}</ul>`;
  return markup`${branch(root && [root])}`;
}

/** A list of more files than this starts folded. */
const MOST_OPEN = 8;

/** Lists the changed files among the facts, each linked to its edits. */
function changedFilesFact(transcript: Transcript): Markup | undefined {
  const files = changedFiles(transcript.entries, foldersOf(transcript));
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
