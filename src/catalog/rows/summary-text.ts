// The little text that a lane's summary keeps. A value that becomes known later must still be found in it, so the
// cache has each prompt's opening up to the end of a word, and the excerpt is cut from that when it is asked for.
import type { Diagnostic } from '../../base/diagnostics.js';
import { hideCutSecret } from '../../redact/cut-text.js';
import { NOTHING_KNOWN, type Known } from '../../redact/known.js';
import { Redactor } from '../../redact/redactor.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import { excerpt } from '../../session/messages.js';
import { Summariser, withoutTag, type Shortener, type SummariserState } from '../../session/summariser.js';
import { readRawLanes } from '../raw.js';
import type { Saving, SessionSource } from '../reader.js';
import { redactorFor } from '../readers.js';

const OPENING = /^(?:\s*\S){0,280}\S{0,512}/;

/** The rules see the whole text, since a secret may begin in the opening and end after it. */
export const openingBy =
  (redactor: Redactor): Shortener =>
  (texts) =>
    (OPENING.exec(withoutTag(texts.map((text) => redactor.text(text))))?.[0] ?? '').replace(/\s+/g, ' ').trim();

const withPrompts = (lane: LaneSummary, change: (text: string) => string): LaneSummary => ({
  ...lane,
  firstPrompt: lane.firstPrompt && change(lane.firstPrompt),
  turns: lane.turns.map((turn) => (turn.prompt ? { ...turn, prompt: change(turn.prompt) } : turn)),
  limitHits: lane.limitHits?.map((hit) => ({ ...hit, message: change(hit.message) })),
});

export const withExcerpts = (lane: LaneSummary): LaneSummary => withPrompts(lane, (text) => excerpt(text));

export function redactSummary(summary: LaneSummary, redactor: Redactor): LaneSummary {
  const lane = withPrompts(summary, (text) => redactor.text(text));
  const { title, cwd } = redactor.value({ title: lane.title, cwd: lane.cwd });
  return {
    ...lane,
    title: title && hideCutSecret(title, lane.firstPrompt ?? ''),
    cwd,
    formerCwd: lane.formerCwd && redactor.value({ cwd: lane.formerCwd }).cwd,
  };
}

/** Summarises lanes by the quicker reading that skips most of their text, and redacts the little that is kept. */
export function skimLanes(
  source: SessionSource,
  known: Known,
  only?: readonly string[],
  goesOn: (agentId: string) => boolean = () => false,
): { summaries: LaneSummary[]; diagnostics: Diagnostic[] } {
  const redactor = redactorFor(source, known);
  const shorten = openingBy(redactor);
  const saving: Saving<SummariserState, Summariser> = {
    save: (summariser) => summariser.save(),
    reopen: (state) => new Summariser(state, shorten),
  };
  const { lanes, diagnostics } = readRawLanes(
    source,
    { only, redactor, skim: true },
    (agentId) => new Summariser(agentId, shorten),
    (agentId) => (goesOn(agentId) ? saving : undefined),
  );
  return {
    summaries: lanes.map(({ sink, fileFacts }) => rowSummary({ ...sink.end(), ...fileFacts }, redactor)),
    diagnostics,
  };
}

/** A summary as a row keeps it. */
export function rowSummary(summary: LaneSummary, redactor: Redactor): LaneSummary {
  // A model's name is no person's text, and prices go by it, so only the built-in rules apply.
  return redactSummary(
    { ...summary, models: new Redactor(redactor.grammar, NOTHING_KNOWN).value(summary.models) },
    redactor,
  );
}
