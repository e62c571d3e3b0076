// Tokens per request, as an inline SVG.
import { sum } from '../../base/collections.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import { toMillis } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';
import { allEntries, type Entry } from '../../session/entry.js';
import { hasUsage, type ModelRequest } from '../../session/request.js';
import { sizeOf } from '../../session/tokens.js';
import { anchorOfEntry } from './entries.js';
import { markup, type Markup } from './markup.js';

const MOST_BARS = 240;
const FEWEST_SLOTS = 12;
const HEIGHT = 100;

interface Bar {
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

  const firstEntries = new Map<string, Entry>();
  for (const entry of [...allEntries(transcript.entries)].reverse()) {
    const { id, inferenceId = id } = entry.records[0];
    firstEntries.set(`${entry.agentId}\n${inferenceId}`, entry);
  }
  const entryOf = ({ agentId, request }: Bar): Entry | undefined => firstEntries.get(`${agentId}\n${request.recordId}`);
  // A request is recorded when its step ends, which is after any subagent that its calls waited for.
  const times = new Map(all.map((bar) => [bar, toMillis(entryOf(bar)?.records[0].ts) ?? bar.request.at ?? 0]));
  all.sort((a, b) => (times.get(a) ?? 0) - (times.get(b) ?? 0));

  const per = Math.ceil(all.length / MOST_BARS);
  const groups = Array.from({ length: Math.ceil(all.length / per) }, (_, index) =>
    all.slice(index * per, (index + 1) * per),
  );
  const largest = (bars: Bar[]): Bar =>
    bars.reduce((most, bar) => (sizeOf(bar.request) > sizeOf(most.request) ? bar : most));
  const top = sizeOf(largest(all).request);

  const bars = groups.map((group, x) => {
    const { agentId, request } = largest(group);
    // An attempt that was retried compacted nothing.
    const compacted = group.some((bar) => bar.request.compaction && hasUsage(bar.request));
    const entry = entryOf({ agentId, request });
    const anchor = entry && anchorOfEntry(entry);
    return markup`<a${anchor !== undefined && markup` href="#${anchor}" tabindex="-1"`}><title>${describe(agentId, request)}</title><rect class="slot" x="${x}" width="1" height="${HEIGHT}"/>${stack(request, x, top)}${compacted && markup`<line class="compaction" x1="${x + 0.5}" x2="${x + 0.5}" y2="${HEIGHT}"/>`}</a>`;
  });
  const input = sum(all, ({ request }) => request.inputTokens ?? 0);
  const cached = sum(all, ({ request }) => request.cacheReadTokens ?? 0);
  const summary = `${plural(all.length, 'request')}, ${Math.round((100 * cached) / (input || 1))}% of input from cache, largest ${groupDigits(top)}${per > 1 ? `; each bar is the largest of ${per}` : ''}`;
  return markup`<figure class="chart"><figcaption><b>Tokens per request</b> <span class="muted">${summary}</span></figcaption>
<svg role="img" aria-label="Tokens per request: ${summary}" viewBox="0 0 ${Math.max(groups.length, FEWEST_SLOTS)} ${HEIGHT}" preserveAspectRatio="none">${bars}</svg>
<ul class="legend"><li class="cached">cached input</li><li class="fresh">other input</li><li class="produced">output</li><li class="compaction">compaction</li><li class="unknown">no usage recorded</li></ul></figure>`;
}

function stack(request: ModelRequest, x: number, top: number): Markup[] {
  const { inputTokens: input, cacheReadTokens: cached, outputTokens: output } = request;
  const layers: Record<string, number> = hasUsage(request)
    ? { cached: cached ?? 0, fresh: (input ?? 0) - (cached ?? 0), produced: output ?? 0 }
    : { unknown: top * 0.04 };
  let y = HEIGHT;
  return Object.entries(layers).map(([name, tokens]) => {
    const height = Math.max(0, (tokens / (top || 1)) * HEIGHT);
    y -= height;
    return markup`<rect class="${name}" x="${x + 0.1}" y="${y.toFixed(2)}" width="0.8" height="${height.toFixed(2)}"/>`;
  });
}

function describe(agentId: string, request: ModelRequest): string {
  const { inputTokens: input, cacheReadTokens: cached, outputTokens: output } = request;
  const who = `${agentId}${request.compaction ? ', compaction' : ''}`;
  if (input === undefined || output === undefined) return `${who}: no usage recorded`;
  const share = cached === undefined ? '' : ` (${Math.round((100 * cached) / (input || 1))}% cached)`;
  return `${who}: ${groupDigits(input)} in${share}, ${groupDigits(output)} out`;
}
