// A chart of stacked bars, as an inline SVG. Its colours come from the style sheet, by class.
import { sum } from '../../base/collections.js';
import { markup, type Markup } from './markup.js';

const FEWEST_SLOTS = 12;
const HEIGHT = 100;

export interface Bar {
  /** A place that has no bar stays empty. */
  slot: number;
  /** From the bottom up, each with its class. */
  layers: [name: string, value: number][];
  /** The classes of the lines that are drawn through it. */
  marks?: (string | false)[];
  title: string;
  anchor?: string;
}

export interface BarChart {
  title: string;
  summary: string;
  bars: Bar[];
  /** The value at the top edge. By default it is that of the highest bar. */
  top?: number;
  /** What the first and the last slot stand for. */
  ends?: [string, string];
  legend: [name: string, label: string][];
  /** It goes below the legend. */
  more?: Markup;
}

export const highest = (bars: readonly Bar[]): number =>
  bars.reduce(
    (most, { layers }) =>
      Math.max(
        most,
        sum(layers, ([, value]) => value),
      ),
    0,
  );

export function barChart({ title, summary, bars, top = highest(bars), ends, legend, more }: BarChart): Markup {
  const slots = (bars.at(-1)?.slot ?? 0) + 1;
  // With an axis, the bars must reach from one of its ends to the other.
  const width = ends && slots > 1 ? slots : Math.max(slots, FEWEST_SLOTS);
  return markup`<figure class="chart"><figcaption><b>${title}</b> <span class="muted">${summary}</span></figcaption>
<svg role="img" aria-label="${title}: ${summary}" viewBox="0 0 ${width} ${HEIGHT}" preserveAspectRatio="none">${bars.map((bar) => draw(bar, top))}</svg>
${ends && markup`<p class="axis"><span>${ends[0]}</span>${slots > 1 && markup`<span>${ends[1]}</span>`}</p>`}<ul class="legend">${legend.map(([name, label]) => markup`<li class="${name}">${label}</li>`)}</ul>${more}</figure>`;
}

function draw({ slot: x, layers, marks = [], title, anchor }: Bar, top: number): Markup {
  let y = HEIGHT;
  const stack = layers.map(([name, value]) => {
    const height = Math.max(0, (value / (top || 1)) * HEIGHT);
    y -= height;
    return markup`<rect class="${name}" x="${x + 0.1}" y="${y.toFixed(2)}" width="0.8" height="${height.toFixed(2)}"/>`;
  });
  const lines = marks.map(
    (name) => name && markup`<line class="${name}" x1="${x + 0.5}" x2="${x + 0.5}" y2="${HEIGHT}"/>`,
  );
  return markup`<a${anchor !== undefined && markup` href="#${anchor}" tabindex="-1"`}><title>${title}</title><rect class="slot" x="${x}" width="1" height="${HEIGHT}"/>${stack}${lines}</a>`;
}
