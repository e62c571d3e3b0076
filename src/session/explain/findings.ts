// Where tokens could have been saved, and how.
import { groupBy, sum } from '../../base/collections.js';
import { groupDigits, plural } from '../../base/diagnostics.js';
import { durationText } from '../../base/time.js';
import { missesCache } from '../request.js';
import type { Call } from './events.js';
import { tokensOf, type Charge, type Ledger, type Sent } from './ledger.js';

export type FindingKind =
  'large-output' | 'repeated-call' | 'failing-call' | 'cache-miss' | 'retries' | 'subagents' | 'long-context';

export interface Finding {
  kind: FindingKind;
  /** Two findings can be about the same tokens, so they do not add up. */
  tokens: number;
  isEstimate: boolean;
  /** References that `show` accepts. */
  refs: string[];
  /** What happened, and what to do about it. */
  message: string;
}

export interface LaneLedger extends Ledger {
  /** Gives the reference to one of the lane's records, or to the lane. */
  refOf: (recordId?: string) => string;
  isSubagent: boolean;
}

const LARGE_OUTPUT = 5000;
/** What is not plainly a fault is told only from this many tokens on. */
const WORTH_TELLING = 5000;
const LONG_CONTEXT = 100_000;
const OFTEN = 3;
const SUBAGENT_SHARE = 0.25;
/** Providers drop a cache after some minutes without a request. */
const PAUSE_MS = 5 * 60_000;
const MOST_REFS = 20;

/** One call, with what its own words and its result cost. */
interface CallCost {
  call: Call;
  charges: Charge[];
}

const nameOf = ({ tool, subject }: Call): string => (subject === undefined ? tool : `${tool} (${subject})`);

/** `claimed` gains the charges behind each finding. */
class LaneFindings {
  readonly claimed = new Set<Charge>();
  readonly #calls: CallCost[];

  constructor(readonly lane: LaneLedger) {
    const byCall = groupBy(lane.charges, ({ text }) => text?.call);
    this.#calls = [...byCall].flatMap(([call, charges]) => (call ? { call, charges } : []));
  }

  largeOutputs(): Finding[] {
    return this.#calls.flatMap(({ call, charges }) => {
      const output = charges.filter(({ kind }) => kind !== 'replies');
      const [size, requests] = [sum(output, ({ text }) => text?.size ?? 0), output[0]?.requests ?? 0];
      if (size < LARGE_OUTPUT) return [];
      const message = `${nameOf(call)} returned ${groupDigits(size)} tokens, which ${plural(requests, 'request')} carried; ask for less of it, or compact once it has served.`;
      return this.#about('large-output', [call], output, message);
    });
  }

  /** The first of the calls was needed, so only the others are charged. */
  repeatedCalls(): Finding[] {
    const groups = groupBy(this.#calls, ({ call }) => `${call.inputKey} ${call.outputKey}`);
    return [...groups.values()].flatMap((same) => {
      const [{ call }, ...repeats] = same as [CallCost, ...CallCost[]];
      const charges = repeats.flatMap((each) => each.charges);
      if (same.length < OFTEN && sum(charges, tokensOf) < WORTH_TELLING) return [];
      const message = `${nameOf(call)} ran ${same.length} times with the same result; tell the agent to use what it already has.`;
      return this.#about('repeated-call', callsOf(same), charges, message);
    });
  }

  /** One call that failed again and again, or calls of one tool that failed in a row. */
  failingCalls(): Finding[] {
    const failed = this.#calls.filter(({ call }) => call.failed);
    const again = [...groupBy(failed, ({ call }) => call.inputKey).values()].filter(({ length }) => length >= OFTEN);
    const told = new Set(again.flat());
    const successes = new Map<string, number>();
    const runs = groupBy(this.#calls, (each) => {
      const { tool, failed: hasFailed } = each.call;
      if (!hasFailed) successes.set(tool, (successes.get(tool) ?? 0) + 1);
      return hasFailed && !told.has(each) ? `${successes.get(tool)} ${tool}` : undefined;
    });
    const inARow = [...runs].flatMap(([key, run]) => (key !== undefined && run.length >= OFTEN ? [run] : []));
    return [...again, ...inARow].map((group) => {
      const { call } = group[0] as CallCost;
      const [name, how] = again.includes(group) ? [nameOf(call), 'times'] : [call.tool, 'times in a row'];
      const message = `${name} failed ${group.length} ${how}; stop the agent early, and mend the cause or give it the right call.`;
      const charges = group.flatMap((each) => each.charges);
      return this.#about('failing-call', callsOf(group), charges, message);
    });
  }

  /** After a compaction there is nothing to find in the cache, and some providers have none. */
  cacheMisses(): Finding[] {
    const { sent, refOf } = this.lane;
    const hasCache = sent.some(({ request }) => request.cacheReadTokens);
    return sent.flatMap((one): Finding[] => {
      const tokens = one.repeated - (one.request.cacheReadTokens ?? 0);
      const cause = causeOfMiss(one);
      if (!missesCache(one.request) || one.followsCut || tokens < WORTH_TELLING || !(cause ?? hasCache)) return [];
      const [when, advice] = cause ?? ['for no recorded reason', 'if that keeps happening, ask the provider'];
      const message = `${groupDigits(tokens)} tokens were sent again uncached ${when}; ${advice}.`;
      return [{ kind: 'cache-miss', tokens, isEstimate: false, refs: [refOf(one.request.recordId)], message }];
    });
  }

  /** Gives the tokens beyond a long context's limit, less those that another finding is about. */
  longContext(): Finding[] {
    const { sent, refOf } = this.lane;
    const excess = sent.map(({ request }) => (request.inputTokens ?? 0) - LONG_CONTEXT);
    for (const { first, last, text } of this.claimed)
      for (let at = first; at <= last; at++) excess[at] = (excess[at] ?? 0) - (text?.size ?? 0);
    const long = sent.filter((_, at) => (excess[at] ?? 0) > 0).map(({ request }) => request);
    const tokens = sum(excess, (each) => Math.max(0, each));
    if (tokens < WORTH_TELLING) return [];
    const most = long.reduce((largest, { inputTokens = 0 }) => Math.max(largest, inputTokens), 0);
    const message = `${plural(long.length, 'request')} sent more than ${groupDigits(LONG_CONTEXT)} tokens, and up to ${groupDigits(most)}; compact sooner, or start a new session for a new task.`;
    return [{ kind: 'long-context', tokens, isEstimate: false, refs: [refOf(long[0]?.recordId)], message }];
  }

  #about(kind: FindingKind, calls: Call[], charges: Charge[], message: string): Finding {
    for (const charge of charges) this.claimed.add(charge);
    const refs = calls.slice(0, MOST_REFS).map(({ recordId }) => this.lane.refOf(recordId));
    return {
      kind,
      tokens: sum(charges, tokensOf),
      isEstimate: charges.some(({ text }) => text?.isEstimate),
      refs,
      message,
    };
  }
}

const callsOf = (costs: CallCost[]): Call[] => costs.map(({ call }) => call);

const CHANGES = { model: 'the model', tools: 'the tools', system: 'the system prompt' };

function causeOfMiss({ changed: [change], pauseMs = 0 }: Sent): [when: string, advice: string] | undefined {
  if (change) return [`after a change of ${CHANGES[change]}`, 'make such changes at the start of a session'];
  if (pauseMs < PAUSE_MS) return undefined;
  return [`after a pause of ${durationText(pauseMs)}`, 'compact before a break, or start a new session after it'];
}

/** A failed attempt records no tokens. It sent what the attempt that got through did. */
function retriesIn(lanes: readonly LaneLedger[]): Finding[] {
  const attempts = lanes.flatMap(({ sent, refOf }) =>
    sent.flatMap(({ failedAttempts, request }) =>
      failedAttempts.map((recordId) => ({ ref: refOf(recordId), tokens: request.inputTokens ?? 0 })),
    ),
  );
  if (attempts.length < 2) return [];
  const message = `${attempts.length} attempts failed and were sent again, which is in no total and may not be billed; when the provider keeps failing, wait before you go on.`;
  const refs = attempts.slice(0, MOST_REFS).map(({ ref }) => ref);
  return [{ kind: 'retries', tokens: sum(attempts, ({ tokens }) => tokens), isEstimate: true, refs, message }];
}

/** A subagent in which something particular was found is left to that finding, which says more. */
function subagentsIn(found: readonly LaneFindings[]): Finding[] {
  const spentBy = ({ lane }: LaneFindings): number => sum(lane.charges, tokensOf);
  const subagents = found.filter((each) => each.lane.isSubagent && each.claimed.size === 0 && spentBy(each) > 0);
  const [tokens, total] = [sum(subagents, spentBy), sum(found, spentBy)];
  const hasCaller = found.some((each) => !each.lane.isSubagent && spentBy(each) > 0);
  if (tokens < WORTH_TELLING || tokens < total * SUBAGENT_SHARE || !hasCaller) return [];
  const message = `${plural(subagents.length, 'subagent')} took ${Math.round((100 * tokens) / total)}% of the tokens; each is sent the instructions anew, so delegate fewer and narrower tasks.`;
  const refs = subagents.toSorted((a, b) => spentBy(b) - spentBy(a)).map(({ lane }) => lane.refOf());
  return [{ kind: 'subagents', tokens, isEstimate: false, refs: refs.slice(0, MOST_REFS), message }];
}

export const largestFirst = <Item extends { tokens: number }>(items: readonly Item[]): Item[] =>
  items.filter(({ tokens }) => tokens > 0).sort((a, b) => b.tokens - a.tokens);

/** The broad findings come last, since they leave out what the narrow ones have claimed. */
export function findingsOf(lanes: readonly LaneLedger[]): Finding[] {
  const found = lanes.map((lane) => new LaneFindings(lane));
  return largestFirst([
    ...found.flatMap((lane) => [...lane.failingCalls(), ...lane.repeatedCalls(), ...lane.largeOutputs()]),
    ...found.flatMap((lane) => [...lane.cacheMisses(), ...lane.longContext()]),
    ...retriesIn(lanes),
    ...subagentsIn(found),
  ]);
}
