// The page of `usage -o`.
import { groupDigits } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { UsageOverview } from '../../query/usage/overview.js';
import { excerpt } from '../../session/messages.js';
import { dollars, lastName, shortIds } from '../terminal/short-forms.js';
import { quotaSentences, remarksOn } from '../terminal/usage.js';
import { findingList } from './findings.js';
import { pageFrame, THEME_BUTTON } from './frame.js';
import { markup, type Markup } from './markup.js';
import { cacheChart, overTime, percent, tokensText, windowChart } from './usage-charts.js';

const FINDINGS_OF_EACH = 3;

export function renderUsagePage(overview: UsageOverview, timezone?: string): string {
  const { period, byModel, byProject, windows } = overview;
  const { totals, notes, quota } = windows;
  const clock = new Clock(timezone);
  const { head, end } = pageFrame('Where the tokens went');
  const facts = {
    Tokens: tokensText(totals, totals.incomplete),
    Cost: totals.pricedCost === null ? 'unknown' : dollars(totals),
    Requests: groupDigits(totals.requests),
    'Cached input': percent(totals.cacheShare),
    'Limit hits': groupDigits(totals.limitHits),
  };
  const measures = totals.pricedCost === null ? (['Tokens'] as const) : (['Tokens', 'Cost'] as const);
  const charts = [
    ...measures.map((measure) => overTime(byModel, period, 'model', measure)),
    ...measures.map((measure) => overTime(byProject, period, 'project', measure)),
  ];
  const footnotes = [
    ...remarksOn(windows),
    `Written ${clock.reading(Date.now())}. Times are in ${clock.zoneAt(Date.now())}. A + marks a lower bound, and a ~ an estimate.`,
    'Known secrets are redacted; the page names your projects and sessions, so read it before you share it.',
  ];
  const body =
    windows.rows.length === 0
      ? markup`<p>No request matches the selection.</p>`
      : markup`<h2 id="time">Over time</h2>
<div class="charts">${charts}</div>
<h2 id="windows">Windows and cache</h2>
${quota?.current ? markup`<p class="quota">${quotaSentences(quota, clock).map((sentence) => markup`${sentence}<br>`)}</p>` : ''}
<div class="charts">${windowChart(windows)}${cacheChart(overview)}</div>
<h2 id="sessions">Costliest sessions</h2>
${sessionList(overview)}`;
  return markup`${head}
<body class="usage">
<header class="bar"><a href="#time">Over time</a><a href="#windows">Windows</a><a href="#sessions">Sessions</a>${THEME_BUTTON}</header>
<main>
<h1>Where the tokens went</h1>
<dl class="totals">${Object.entries(facts).map(([label, value]) => markup`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>
${notes.map((note) => markup`<p class="caveat">${note}</p>`)}
${body}
<footer>${footnotes.map((note) => markup`<p>${note}</p>`)}</footer>
</main>
${end}`.source;
}

function sessionList({ sessions }: UsageOverview): Markup {
  const short = shortIds(sessions.map(({ key }) => key));
  return markup`<ol class="sessions">${sessions.map((row) => {
    const { key, title, project, pricedCost, cacheShare, findings } = row;
    const facts = [
      project && lastName(project),
      `${tokensText(row)} tokens`,
      pricedCost !== null && dollars(row),
      `${percent(cacheShare)} cached`,
    ];
    const firstRef = ({ refs: [ref = key] }: { refs: string[] }): Markup =>
      markup`<code class="muted">${short(key)}${ref.slice(key.length)}</code>`;
    return markup`<li><b>${excerpt(title ?? 'Untitled session', 100)}</b> <code class="muted">${short(key)}</code><p class="muted">${facts.filter(Boolean).join(' · ')}</p>${findingList(findings, FINDINGS_OF_EACH, firstRef)}</li>`;
  })}</ol>`;
}
