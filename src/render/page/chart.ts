// Tokens per request, with what `explain` finds in them.
import { sum } from '../../base/collections.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import { toMillis } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { allEntries, type Entry } from '../../session/entry.js';
import { hasUsage, type ModelRequest } from '../../session/request.js';
import { sizeOf } from '../../session/tokens.js';
import { barChart, type Bar } from './bars.js';
import { anchorOfAgent, anchorOfEntry } from './entries.js';
import { findingList } from './findings.js';
import { markup, type Markup } from './markup.js';

const MOST_BARS = 240;
const MOST_FINDINGS = 5;

interface Sent {
  agentId: string;
  request: ModelRequest;
}

export function chartOf(transcript: Transcript): Markup | undefined {
  const all = transcript.agents.flatMap((lane) =>
    lane.requests
      .filter(({ inherited, isTotal }) => !inherited && !isTotal)
      .map((request) => ({ agentId: lane.agentId, request })),
  );
  if (!all.some(({ request }) => hasUsage(request))) return undefined;

  const [firstEntries, byRef] = [new Map<string, Entry>(), new Map<string, Entry>()];
  for (const entry of [...allEntries(transcript.entries)].reverse()) {
    const { id, inferenceId = id } = entry.records[0];
    firstEntries.set(`${entry.agentId}\n${inferenceId}`, entry);
    for (const name of [inferenceId, ...entry.records.map((record) => record.id)])
      byRef.set(`${transcript.session.id}/${entry.agentId}#${name}`, entry);
  }
  const entryOf = ({ agentId, request }: Sent): Entry | undefined =>
    firstEntries.get(`${agentId}\n${request.recordId}`);
  // A request is recorded when its step ends, which is after any subagent that its calls waited for.
  const times = new Map(all.map((bar) => [bar, toMillis(entryOf(bar)?.records[0].ts) ?? bar.request.at ?? 0]));
  all.sort((a, b) => (times.get(a) ?? 0) - (times.get(b) ?? 0));

  const per = Math.ceil(all.length / MOST_BARS);
  const groups = Array.from({ length: Math.ceil(all.length / per) }, (_, index) =>
    all.slice(index * per, (index + 1) * per),
  );
  const largest = (bars: Sent[]): Sent =>
    bars.reduce((most, bar) => (sizeOf(bar.request) > sizeOf(most.request) ? bar : most));
  const top = sizeOf(largest(all).request);

  const findings = transcript.findings.slice(0, MOST_FINDINGS);
  const requestsFound = findings.flatMap(({ refs }) => refs.flatMap((ref) => byRef.get(ref) ?? []));
  const isFound = ({ agentId, request }: Sent): boolean =>
    requestsFound.some((entry) => entry.agentId === agentId && entry.records[0].inferenceId === request.recordId);
  const bars = groups.map((group, slot): Bar => {
    const { agentId, request } = largest(group);
    // An attempt that was retried compacted nothing.
    const compacted = group.some((bar) => bar.request.compaction && hasUsage(bar.request));
    const entry = entryOf({ agentId, request });
    const marks = [compacted && 'compaction', group.some(isFound) && 'finding'];
    return {
      slot,
      layers: layersOf(request, top),
      marks,
      title: describe(agentId, request),
      anchor: entry && anchorOfEntry(entry),
    };
  });
  const linksOf = ({ refs }: { refs: string[] }): Markup => {
    const anchors = refs.flatMap((ref) => {
      const entry = byRef.get(ref);
      if (entry) return anchorOfEntry(entry);
      return ref.includes('#') ? [] : anchorOfAgent(ref.slice(transcript.session.id.length + 1));
    });
    return markup`${anchors.map((anchor, at) => markup` <a href="#${anchor}" aria-label="Place ${at + 1} of this finding">${anchors.length > 1 ? at + 1 : 'Go there'}</a>`)}`;
  };
  const input = sum(all, ({ request }) => request.inputTokens ?? 0);
  const cached = sum(all, ({ request }) => request.cacheReadTokens ?? 0);
  const summary = `${plural(all.length, 'request')}, ${Math.round((100 * cached) / (input || 1))}% of input from cache, largest ${groupDigits(top)}${per > 1 ? `; each bar is the largest of ${per}` : ''}`;
  const legend = Object.entries(LEGEND).filter(([name]) => name !== 'finding' || requestsFound.length > 0);
  const more = findingList(transcript.findings, MOST_FINDINGS, linksOf);
  return barChart({ title: 'Tokens per request', summary, bars, top, legend, more });
}

const LEGEND = {
  cached: 'cached input',
  fresh: 'other input',
  produced: 'output',
  compaction: 'compaction',
  unknown: 'no usage recorded',
  finding: 'finding',
};

function layersOf(request: ModelRequest, top: number): Bar['layers'] {
  const { inputTokens: input = 0, cacheReadTokens: cached = 0, outputTokens: produced = 0 } = request;
  return Object.entries(hasUsage(request) ? { cached, fresh: input - cached, produced } : { unknown: top * 0.04 });
}

function describe(agentId: string, request: ModelRequest): string {
  const { inputTokens: input, cacheReadTokens: cached, outputTokens: output } = request;
  const who = `${agentId}${request.compaction ? ', compaction' : ''}`;
  if (input === undefined || output === undefined) return `${who}: no usage recorded`;
  const share = cached === undefined ? '' : ` (${Math.round((100 * cached) / (input || 1))}% cached)`;
  return `${who}: ${groupDigits(input)} in${share}, ${groupDigits(output)} out`;
}
