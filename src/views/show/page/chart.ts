// Tokens per request, as an inline SVG.
import { groupDigits, plural } from '../../../base/diagnostics.js';
import { COMPACTION, hasUsage, isInherited, type RequestSummary } from '../../request.js';
import { allEntries, type Transcript } from '../transcript.js';
import { anchorOfEntry } from './entries.js';
import { markup, type Markup } from './markup.js';

const MOST_BARS = 240;
const FEWEST_SLOTS = 12;
const HEIGHT = 100;

interface Bar {
  agentId: string;
  request: RequestSummary;
}

const sizeOf = ({ request }: Bar): number => (request[5] ?? 0) + (request[8] ?? 0);

export function chartOf(transcript: Transcript): Markup | undefined {
  const all = transcript.agents.flatMap(({ agentId, requests }) =>
    requests.filter((request) => !isInherited(request)).map((request) => ({ agentId, request })),
  );
  if (!all.some(({ request }) => hasUsage(request))) return undefined;
  all.sort((a, b) => (a.request[1] ?? 0) - (b.request[1] ?? 0));

  const anchors = new Map<string, string>();
  for (const entry of [...allEntries(transcript.entries)].reverse()) {
    const { id, inferenceId = id } = entry.records[0];
    anchors.set(`${entry.agentId}\n${inferenceId}`, anchorOfEntry(entry));
  }
  const per = Math.ceil(all.length / MOST_BARS);
  const groups = Array.from({ length: Math.ceil(all.length / per) }, (_, index) =>
    all.slice(index * per, (index + 1) * per),
  );
  const largest = (bars: Bar[]): Bar => bars.reduce((most, bar) => (sizeOf(bar) > sizeOf(most) ? bar : most));
  const top = sizeOf(largest(all));

  const bars = groups.map((group, x) => {
    const { agentId, request } = largest(group);
    // An attempt that was retried compacted nothing.
    const compacted = group.some((bar) => bar.request[4] & COMPACTION && hasUsage(bar.request));
    const anchor = anchors.get(`${agentId}\n${request[0]}`);
    return markup`<a${anchor !== undefined && markup` href="#${anchor}" tabindex="-1"`}><title>${describe(agentId, request)}</title><rect class="slot" x="${x}" width="1" height="${HEIGHT}"/>${stack(request, x, top)}${compacted && markup`<line class="compaction" x1="${x + 0.5}" x2="${x + 0.5}" y2="${HEIGHT}"/>`}</a>`;
  });
  const [input, cached] = [5, 6].map((column) =>
    all.reduce((total, { request }) => total + ((request[column] as number | null) ?? 0), 0),
  ) as [number, number];
  const summary = `${plural(all.length, 'request')}, ${Math.round((100 * cached) / (input || 1))}% of input from cache, largest ${groupDigits(top)}${per > 1 ? `; each bar is the largest of ${per}` : ''}`;
  return markup`<figure class="chart"><figcaption><b>Tokens per request</b> <span class="muted">${summary}</span></figcaption>
<svg role="img" aria-label="Tokens per request: ${summary}" viewBox="0 0 ${Math.max(groups.length, FEWEST_SLOTS)} ${HEIGHT}" preserveAspectRatio="none">${bars}</svg>
<ul class="legend"><li class="cached">cached input</li><li class="fresh">other input</li><li class="produced">output</li><li class="compaction">compaction</li><li class="unknown">no usage recorded</li></ul></figure>`;
}

function stack(request: RequestSummary, x: number, top: number): Markup[] {
  const [, , , , , input, cached, , output] = request;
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

function describe(agentId: string, [, , , , flags, input, cached, , output]: RequestSummary): string {
  const who = `${agentId}${flags & COMPACTION ? ', compaction' : ''}`;
  if (input === null || output === null) return `${who}: no usage recorded`;
  const share = cached === null ? '' : ` (${Math.round((100 * cached) / (input || 1))}% cached)`;
  return `${who}: ${groupDigits(input)} in${share}, ${groupDigits(output)} out`;
}
