import { plural } from '../../base/diagnostics.js';
import type { Finding } from '../../session/explain/findings.js';
import { roughly } from '../terminal/short-forms.js';
import { markup, type Markup } from './markup.js';

/** Lists the largest findings. `placesOf` gives the links to one's records, or their names. */
export function findingList(
  findings: readonly Finding[],
  most: number,
  placesOf: (finding: Finding) => Markup,
): Markup | undefined {
  if (findings.length === 0) return undefined;
  const items = findings
    .slice(0, most)
    .map(
      (finding) =>
        markup`<li><b>${finding.isEstimate && '~'}${roughly(finding.tokens)}</b> <span class="mark">${finding.kind}</span> ${finding.message} ${placesOf(finding)}</li>`,
    );
  const more =
    findings.length > most &&
    markup`<li class="muted"><code>kimi-asr explain</code> has ${plural(findings.length - most, 'more finding')}.</li>`;
  return markup`<ul class="findings" aria-label="Findings">${items}${more}</ul>`;
}
