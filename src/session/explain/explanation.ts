// What a session's tokens were spent on, from its records alone.
import { groupBy, sum } from '../../base/collections.js';
import type { LaneSummary } from '../lane-summary.js';
import { requestsOf, type ModelRequest } from '../request.js';
import type { SessionSummary } from '../summary.js';
import { addRequest, noTokens, type Tokens } from '../tokens.js';
import type { LaneEvents, PartKind } from './events.js';
import { findingsOf, largestFirst, type Finding, type LaneLedger } from './findings.js';
import { ledgerOf, tokensOf } from './ledger.js';

export interface Part {
  kind: PartKind;
  /** For `tool-output`, the tool, where the call is known. */
  tool?: string;
  /** The sum of the three counts below. */
  tokens: number;
  /** Input that the provider read from its cache, and input that it did not. */
  cachedTokens: number;
  uncachedTokens: number;
  outputTokens: number;
  /** Some of its texts shared a rise in input with others. */
  isEstimate: boolean;
}

export interface Explanation {
  totals: Tokens;
  /** Largest first. They add up to the input and the output of `totals`. */
  parts: Part[];
  /** Largest first. */
  findings: Finding[];
}

/** Adds up those of one kind and tool. */
export function joinParts(parts: readonly Omit<Part, 'tokens'>[]): Part[] {
  const groups = groupBy(parts, ({ kind, tool }) => JSON.stringify([kind, tool]));
  return largestFirst(
    Array.from(groups.values(), (same) => ({
      kind: (same[0] as Part).kind,
      tool: same[0]?.tool,
      tokens: sum(same, tokensOf),
      cachedTokens: sum(same, ({ cachedTokens }) => cachedTokens),
      uncachedTokens: sum(same, ({ uncachedTokens }) => uncachedTokens),
      outputTokens: sum(same, ({ outputTokens }) => outputTokens),
      isEstimate: same.some(({ isEstimate }) => isEstimate),
    })),
  );
}

/** Only the requests that `isWanted` takes are charged, and never those that a fork inherited. */
export function explainSession(
  session: SessionSummary,
  eventsOf: (agentId: string) => LaneEvents | undefined,
  isWanted: (lane: LaneSummary, request: ModelRequest) => boolean = () => true,
): Explanation {
  const totals = noTokens();
  const ledgers = session.lanes.map((lane): LaneLedger => {
    const counts = (request: ModelRequest): boolean => !request.inherited && isWanted(lane, request);
    for (const request of requestsOf(lane).filter(counts)) addRequest(totals, request);
    return {
      ...ledgerOf(eventsOf(lane.agentId) ?? { events: [], namesRequests: false }, lane, counts),
      refOf: (recordId) => `${session.id}/${lane.agentId}${recordId === undefined ? '' : `#${recordId}`}`,
      isSubagent: lane !== session.lanes[0],
    };
  });
  const parts = ledgers.flatMap(({ charges }) =>
    charges.map(({ text, ...charge }) => ({
      ...charge,
      tool: charge.kind === 'tool-output' ? text?.call?.tool : undefined,
      isEstimate: text?.isEstimate === true,
    })),
  );
  return { totals, parts: joinParts(parts), findings: findingsOf(ledgers) };
}
