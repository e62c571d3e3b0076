import { groupDigits, plural } from '../../base/diagnostics.js';
import type { ExplainReport } from '../../query/explain/explain.js';
import { joinParts, type Part } from '../../session/explain/explanation.js';
import { sizeOf } from '../../session/tokens.js';
import { oneLine, type Printout, type Screen } from './printout.js';
import { roughly, shortIds } from './short-forms.js';
import { tableLines, wrapped, type Column } from './table.js';

const MOST_FINDINGS = 8;
const REFS_SHOWN = 3;
const BAR_WIDTH = 10;

const NAMES: Record<Part['kind'], string> = {
  instructions: 'Instructions and tools',
  prompts: 'Prompts',
  replies: 'Replies',
  'tool-output': 'Tool output',
  images: 'Images',
  compaction: 'Compaction',
  unexplained: 'Not explained',
};

export async function explainText(report: ExplainReport, screen: Screen): Promise<Printout> {
  const { sessions, ref, parts, findings, totals } = report;
  const { paint, columns } = screen;
  const notes = report.notes.flatMap((note) => wrapped(note, columns)).map((line) => paint('yellow', line));
  if (parts.length === 0) return { data: notes, messages: ['No tokens are recorded for the selection.'] };

  const short = shortIds(sessions.map(({ id }) => id));
  const shortRef = (full: string): string => oneLine(full.replace(/^[^/]+/, short));
  const [first] = sessions;
  const subject =
    first && sessions.length === 1
      ? `${shortRef(ref ?? first.id)}${ref === null && first.title !== null ? `  ${oneLine(first.title)}` : ''}`
      : plural(sessions.length, 'session');
  const told = findings.slice(0, MOST_FINDINGS).flatMap(({ kind, tokens, isEstimate, refs, message }) => {
    const more = refs.length > REFS_SHOWN ? ' …' : '';
    return [
      '',
      paint('bold', `${isEstimate ? '~' : ''}${roughly(tokens)} ${kind}`),
      ...wrapped(oneLine(message), columns, '  '),
      ...wrapped(refs.slice(0, REFS_SHOWN).map(shortRef).join(' ') + more, columns, '  ').map((line) =>
        paint('dim', line),
      ),
    ];
  });
  const remarks = [
    findings.length === 0 && 'Nothing stands out.',
    findings.length > MOST_FINDINGS && `--json has ${plural(findings.length - MOST_FINDINGS, 'more finding')}.`,
    parts[0]?.kind === 'unexplained' && 'Not explained are tokens whose text the records lack, as of a system prompt.',
    parts.some(({ isEstimate }) => isEstimate) &&
      '~ is an estimate: texts that arrived together are sized by their lengths.',
  ].flatMap((remark) => (remark ? wrapped(remark, columns).map((line) => paint('dim', line)) : []));
  const heading = wrapped(`${subject}  (${plural(totals.requests, 'request')})`, columns).map((line) =>
    paint('bold', line),
  );
  const after = [...notes, ...remarks];
  return {
    data: [...heading, '', ...(await partsTable(report, screen)), ...told, ...(after.length > 0 ? ['', ...after] : [])],
  };
}

function partsTable({ parts, totals }: ExplainReport, screen: Screen): Promise<string[]> {
  const [total] = joinParts(
    parts.map((part) => ({ ...part, kind: 'unexplained', tool: undefined, isEstimate: false })),
  );
  const share = ({ tokens }: Part): number => tokens / sizeOf(totals);
  const count = (title: string, of: (part: Part) => number, mark = false): Column<Part> => {
    const cell = (format: (value: number) => string) => (part: Part) =>
      `${mark && part.isEstimate ? '~' : ''}${format(of(part))}`;
    return { title, right: true, cell: cell(groupDigits), brief: cell(roughly) };
  };
  const nameOf = ({ kind, tool }: Part): string => (tool === undefined ? NAMES[kind] : `Output of ${tool}`);
  const columns: Column<Part>[] = [
    { title: 'Spent on', cell: (part) => (part === total ? 'Total' : nameOf(part)), cut: 'end' },
    count('Tokens', ({ tokens }) => tokens, true),
    { title: 'Share', right: true, cell: (part) => `${Math.round(100 * share(part))}%` },
    { ...count('Cached', ({ cachedTokens }) => cachedTokens), spare: 3 },
    { ...count('Uncached', ({ uncachedTokens }) => uncachedTokens), spare: 2 },
    { ...count('Output', ({ outputTokens }) => outputTokens), spare: 1 },
    { title: '', cell: (part) => (part === total ? '' : '█'.repeat(Math.round(share(part) * BAR_WIDTH))), spare: 0 },
  ];
  return tableLines(columns, [...parts, total as Part], screen, { footer: true });
}
