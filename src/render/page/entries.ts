// The conversation's markup.
import { textOf, type ContentPart } from '../../asr/model.js';
import { sum } from '../../base/collections.js';
import { plural } from '../../base/diagnostics.js';
import type { Clock } from '../../base/time.js';
import type { Entry, MessageEntry, NoteEntry, Run, ToolEntry } from '../../session/entry.js';
import { excerpt, isInjected, isSummary } from '../../session/messages.js';
import { opensTurn } from '../../session/turns.js';
import { describeCall, toneOf } from '../transcript/calls.js';
import type { Diff } from '../transcript/changes.js';
import { describeMessage, marksOf, mediaText, noteText, runTitle } from '../transcript/wording.js';
import { anchorOf, markup, type Markup } from './markup.js';
import { languageOf, RichText } from './rich-text.js';

export const anchorOfEntry = ({ agentId, records }: Entry): string => anchorOf(agentId, records[0].id);
/** No record has an empty ID. */
export const anchorOfAgent = (agentId: string): string => anchorOf(agentId, '');

const marks = (entry: Entry): Markup[] => marksOf(entry).map((mark) => markup` <span class="mark">${mark}</span>`);

/** Links to an entry, and gives each of its further records an anchor. */
const link = (entry: Entry): Markup =>
  markup`${entry.records.slice(1).map(({ id }) => markup`<i id="${anchorOf(entry.agentId, id)}"></i>`)}<a class="link" href="#${anchorOfEntry(entry)}" aria-label="Link to record ${entry.records[0].id}"></a>`;

const fact = (text: string): Markup => markup`<p class="fact">${text}</p>`;

function media(part: ContentPart): Markup {
  const shown =
    part.type === 'image' && part.data !== undefined && /^image\/(?:png|jpeg|gif|webp)$/.test(part.mimeType);
  return shown
    ? markup`<div class="picture"><img alt="${mediaText(part)}" src="data:${part.mimeType};base64,${part.data}"></div>`
    : markup`<p class="muted">${mediaText(part)}</p>`;
}

export class EntryRenderer {
  readonly #rich = new RichText();
  /** The outline links to each agent's first run on the page. */
  readonly #anchored = new Set<string>();

  constructor(private readonly clock: Clock) {}

  entry(entry: Entry): Markup {
    const flavour =
      entry.kind === 'note' ? entry.topic : entry.kind === 'message' && opensTurn(entry.message) ? 'prompt' : '';
    const classes = ['entry', entry.kind, flavour, entry.undone && 'undone', entry.inherited && 'inherited']
      .filter(Boolean)
      .join(' ');
    const body =
      entry.kind === 'message' ? this.#message(entry) : entry.kind === 'tool' ? this.#tool(entry) : this.#note(entry);
    return markup`<article class="${classes}" id="${anchorOfEntry(entry)}">${body}${link(entry)}</article>\n${entry.runs.map((run) => this.#run(run))}`;
  }

  #note(entry: NoteEntry): Markup {
    const { head, quoted, diff } = noteText(entry);
    return markup`<p>${head}${marks(entry)}</p>${quoted !== undefined && this.#rich.typed(quoted)}${diff && this.#diff(diff)}`;
  }

  #diff({ lines, path }: Diff): Markup | false {
    return lines.length > 0 && this.#rich.diff(lines, languageOf(path));
  }

  #run(run: Run): Markup {
    const calls = run.entries.filter(({ kind }) => kind === 'tool').length;
    const id = !this.#anchored.has(run.agentId) && markup` id="${anchorOfAgent(run.agentId)}"`;
    this.#anchored.add(run.agentId);
    return markup`<details class="run ${toneOf(run.outcome)}"${id}><summary>${runTitle(run)} <span class="muted">${plural(calls, 'tool call')}</span></summary>${run.entries.map((entry) => this.entry(entry))}</details>\n`;
  }

  #message(entry: MessageEntry): Markup {
    const { message } = entry;
    const { speaker, time, facts, parts, isMarkdown } = describeMessage(entry, this.clock);
    const head = markup`<b>${speaker}</b> <time datetime="${message.ts}">${time}</time>${marks(entry)}`;
    const body = parts.map((part) => {
      if (part.type === 'reasoning' && part.text !== undefined) {
        return markup`<details class="thinking"><summary>Thinking <span class="preview" data-text="${excerpt(part.text, 90)}"></span></summary>${this.#rich.prose(part.text)}</details>`;
      }
      if (part.type !== 'text') return media(part);
      if (message.origin === 'command' || isInjected(message)) return this.#rich.code(part.text);
      return isMarkdown ? this.#rich.prose(part.text) : this.#rich.typed(part.text);
    });
    if (!isInjected(message) && !isSummary(message) && message.origin !== 'notice')
      return markup`<header>${head}</header>${facts.map(fact)}${body}`;
    return markup`<details class="aside"><summary>${head} <span class="preview" data-text="${excerpt(textOf(parts), 90)}"></span></summary>${body}</details>${facts.map(fact)}`;
  }

  #tool(entry: ToolEntry): Markup {
    const { name, detail, options, outcome, tone, input, changes, output, approvals, effects } = describeCall(entry);
    const read = entry.call?.kind === 'read' ? languageOf(entry.call.locations?.[0]?.path) : undefined;
    const shown = output.map((part) => (part.type === 'text' ? this.#rich.output(part.text, read) : media(part)));
    const argument = input && (input.form === 'diff' ? this.#diff(input) : this.#rich.code(input.text, input.language));
    const changed = changes.map((change) => markup`<p class="change">${change.title}</p>${this.#diff(change)}`);
    const notes = [...approvals, ...effects].map(fact);
    // A short diff that was applied is the point of the call; everything else starts folded.
    const diffs = input?.form === 'diff' ? [input, ...changes] : changes;
    const open = diffs.length > 0 && sum(diffs, ({ lines }) => lines.length) <= 24 && tone === 'ok' && markup` open`;
    return markup`<details${open}><summary><b>${name}</b> <code>${detail}${options && markup` <span class="options">${options}</span>`}</code>${marks(entry)} <span class="outcome ${tone}">${outcome}</span></summary>${argument}${changed}<div class="output">${shown}</div></details>${notes}`;
  }
}
