// A blame as a record of Agent Trace (https://agent-trace.dev).
import { randomUUID } from 'node:crypto';
import { LOCAL } from '../asr/model.js';
import { groupBy } from '../base/collections.js';
import { PRODUCER, VERSION } from '../base/version.js';
import type { Blame, BlamedLine } from '../query/blame/blame.js';
import type { Credit } from '../query/blame/context.js';

interface TraceRange {
  start_line: number;
  end_line: number;
}

export interface AgentTrace {
  version: string;
  id: string;
  timestamp: string;
  vcs?: { type: 'git'; revision: string };
  tool: { name: string; version: string };
  files: {
    path: string;
    conversations: { url: string; contributor: { type: 'ai'; model_id?: string }; ranges: TraceRange[] }[];
  }[];
  metadata: Record<string, unknown>;
}

const TRACE_VERSION = '0.1.0';
const LONGEST_MODEL_ID = 250;

const urlOf = ({ ref }: Credit): string =>
  `${PRODUCER}:${ref.replace(/[^/#]+/g, (part) => encodeURIComponent(part.replace(/\p{Cs}/gu, '\uFFFD')))}`;

/** Lines without a credit are left out: nothing shows that a person wrote them. */
export function toAgentTrace({ file, head, isCommitted, lines, diagnostics }: Blame): AgentTrace {
  const credited = lines.filter(({ editedBy }) => editedBy);
  const byEdit = groupBy(credited, ({ editedBy }) => editedBy?.ref);
  const edits = Array.from(byEdit.values(), (own) => ({ credit: own[0]?.editedBy as Credit, ranges: rangesOf(own) }));
  const conversations = edits.map(({ credit, ranges }) => ({
    url: urlOf(credit),
    contributor: { type: 'ai' as const, model_id: credit.model?.slice(0, LONGEST_MODEL_ID) },
    ranges,
  }));
  return {
    version: TRACE_VERSION,
    id: randomUUID(),
    timestamp: new Date().toISOString(),
    // A record's line numbers are those at its revision, so a file that has changed since has none.
    vcs: isCommitted && head !== null ? { type: 'git', revision: head } : undefined,
    tool: { name: PRODUCER, version: VERSION },
    files: [{ path: file, conversations }],
    metadata: {
      [LOCAL]: {
        head,
        incomplete: diagnostics.some(({ severity, code }) => severity !== 'notice' || code === 'unselected'),
        credits: Object.fromEntries(edits.map(({ credit }) => [urlOf(credit), credit])),
      },
    },
  };
}

function rangesOf(lines: readonly BlamedLine[]): TraceRange[] {
  const ranges: TraceRange[] = [];
  for (const { line } of lines) {
    const last = ranges.at(-1);
    if (last?.end_line === line - 1) last.end_line = line;
    else ranges.push({ start_line: line, end_line: line });
  }
  return ranges;
}
