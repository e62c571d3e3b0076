// What the tokens of a session, a turn or a period were spent on.
import { sortedBy, sum } from '../../base/collections.js';
import { countSeverity, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { runAll, type RunOptions } from '../../base/pool.js';
import { withCatalog, type Catalog, type SummaryOptions } from '../../catalog/catalog.js';
import type { SessionSource } from '../../catalog/reader.js';
import { entriesInFocus } from '../../session/entry.js';
import { joinParts, type Explanation } from '../../session/explain/explanation.js';
import { largestFirst } from '../../session/explain/findings.js';
import { titleOf } from '../../session/summary.js';
import { addTokens, noTokens } from '../../session/tokens.js';
import { findReferred } from '../reference.js';
import { transcriptOf } from '../transcript.js';
import { caveatsOf } from '../usage/caveats.js';
import type explainOne from './explain-job.js';
import type { Explained, ExplainTask, Scope } from './explain-job.js';

export interface ExplainOptions extends SummaryOptions {
  /**
   * `<id or prefix>[/<agent>][#<record>]`: a session, one of its agents, or a record's turn. Without it, every selected
   * session is explained, or with no selection, the latest.
   */
  ref?: string;
  /** Only the requests to these models, aliases or providers. */
  models?: readonly string[];
}

export interface ExplainReport extends Explanation {
  /** The sessions that had a request which counts. */
  sessions: { id: string; title: string | null }[];
  /** The agent or the turn that was asked for, as a reference. */
  ref: string | null;
  totals: Explanation['totals'] & { incomplete: boolean };
  /** The caveats, in words. */
  notes: string[];
  diagnostics: Diagnostic[];
}

/** Gives the sessions in the order of their IDs. What is wrong with them goes into each one's own diagnostics. */
export async function explainAll(
  catalog: Catalog,
  sources: readonly SessionSource[],
  scope: Scope,
  options: RunOptions,
): Promise<Explained[]> {
  const [known, { since, until }] = [await catalog.known(), catalog.selection];
  const tasks = sources.map((source): ExplainTask => ({ source, known, scope: { since, until, ...scope } }));
  const bytes = ({ source }: ExplainTask): number => sum(source.lanes, ({ size }) => size);
  const all: Explained[] = [];
  const pool = { jobs: options.jobs, signal: options.signal, bytes };
  await runAll<typeof explainOne>(import.meta.resolve('./explain-job.js'), tasks, pool, (one) => all.push(one));
  return sortedBy(all, ({ summary }) => summary.id);
}

export const explainTokens = (options: ExplainOptions = {}): Promise<ExplainReport> =>
  withCatalog(options, async (catalog) => {
    const ref = options.ref ?? (catalog.selection.isFiltered ? undefined : 'last');
    const { sources, agentId, turn } =
      ref === undefined ? { sources: catalog.select() } : await findScope(catalog, { ...options, ref });
    const all = await explainAll(catalog, sources, { agentId, turn, models: options.models }, options);

    const totals = all.reduce((tokens, each) => addTokens(tokens, each.totals), noTokens());
    const diagnostics = [...catalog.diagnostics, ...all.flatMap((each) => each.diagnostics)];
    const summaries = all.map(({ summary }) => summary);
    const { notes, incomplete } = caveatsOf(
      summaries,
      totals,
      new Set(catalog.ids),
      countSeverity(diagnostics, 'error'),
    );
    const active = all.filter((each) => each.totals.requests + each.parts.length > 0);
    return {
      sessions: active.map(({ summary }) => ({ id: summary.id, title: titleOf(summary) ?? null })),
      ref: agentId === undefined ? null : `${sources[0]?.id}/${agentId}${turn === undefined ? '' : `#${turn}`}`,
      totals: { ...totals, incomplete },
      parts: joinParts(all.flatMap(({ parts }) => parts)),
      findings: largestFirst(all.flatMap(({ findings }) => findings)),
      notes,
      diagnostics,
    };
  });

async function findScope(
  catalog: Catalog,
  options: ExplainOptions & { ref: string },
): Promise<Pick<Scope, 'agentId' | 'turn'> & { sources: SessionSource[] }> {
  const referred = await findReferred(catalog, options.ref, options);
  const { source, agentId, recordId } = referred;
  if (agentId === undefined && recordId === undefined) return { sources: [source] };
  // A reference means here what it means to `show`.
  const transcript = await transcriptOf(catalog, options, referred);
  if (recordId === undefined) return { sources: [source], agentId };
  const shown = new Set(entriesInFocus(transcript).flatMap(({ records }) => records.flatMap(idsOf)));
  const { turns, requests } = transcript.agents[0] ?? { turns: [], requests: [] };
  const request = requests.find((each) => each.recordId === recordId);
  const turn = turns[request?.turn ?? -1] ?? turns.find((each) => each.recordId === recordId);
  const found = turn ?? turns.find((each) => shown.has(each.recordId));
  if (!found) throw new UsageError(`${options.ref} is in no turn`, catalog.diagnostics);
  return { sources: [source], agentId: transcript.agentId, turn: found.recordId };
}

const idsOf = ({ id, inferenceId = id }: { id: string; inferenceId?: string }): string[] => [id, inferenceId];
