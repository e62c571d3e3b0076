// Charges each request of one agent to the texts that it carried.
import { upsert } from '../../base/collections.js';
import { nameOfModel, type LaneSummary } from '../lane-summary.js';
import { requestsOf, type ModelRequest } from '../request.js';
import { Context, type SizedText } from './context.js';
import type { LaneEvents, PartKind, Text } from './events.js';

/** What one text, or one kind of text, cost in the requests that count. */
export interface Charge {
  kind: PartKind;
  text?: SizedText;
  cachedTokens: number;
  uncachedTokens: number;
  outputTokens: number;
  /** How many of those requests carried it. */
  requests: number;
  /** The first and the last of them, as places in the ledger's `sent`. */
  first: number;
  last: number;
}

/** A request that counts, and what had changed since the one before. */
export interface Sent {
  request: ModelRequest;
  /** The tokens of its input that an earlier request had carried too. */
  repeated: number;
  pauseMs?: number;
  changed: ('model' | 'tools' | 'system')[];
  followsCut: boolean;
  /** The attempts that failed just before it. */
  failedAttempts: string[];
}

export interface Ledger {
  charges: Charge[];
  sent: Sent[];
}

export const tokensOf = (charge: Pick<Charge, 'cachedTokens' | 'uncachedTokens' | 'outputTokens'>): number =>
  charge.cachedTokens + charge.uncachedTokens + charge.outputTokens;

class Charges {
  readonly all = new Map<SizedText | PartKind, Charge>();

  /** A provider caches the beginning of a request, so the cached tokens are those of the first texts. */
  addInput(texts: readonly SizedText[], { cacheReadTokens = 0 }: ModelRequest, place: number): void {
    let cacheLeft = cacheReadTokens;
    for (const text of texts) {
      const [charge, size] = [this.#of(text.kind, text, place), text.size ?? 0];
      const cached = Math.min(size, cacheLeft);
      cacheLeft -= cached;
      charge.cachedTokens += cached;
      charge.uncachedTokens += size - cached;
      charge.requests++;
      charge.last = place;
    }
  }

  addOutput(kind: PartKind, { outputTokens = 0 }: ModelRequest): void {
    this.#of(kind).outputTokens += outputTokens;
  }

  /** For a request that is not taken apart. */
  addWhole(kind: PartKind, request: ModelRequest): void {
    const { inputTokens = 0, cacheReadTokens = 0 } = request;
    const cached = Math.min(inputTokens, cacheReadTokens);
    this.#of(kind).cachedTokens += cached;
    this.#of(kind).uncachedTokens += inputTokens - cached;
    this.addOutput(kind, request);
  }

  #of(kind: PartKind, text?: SizedText, place = 0): Charge {
    const none = { cachedTokens: 0, uncachedTokens: 0, outputTokens: 0, requests: 0 };
    return upsert(this.all, text ?? kind, () => ({ kind, text, ...none, first: place, last: place }));
  }
}

/** Requests that do not count still show how large the texts are. */
export function ledgerOf(
  { events, namesRequests }: LaneEvents,
  lane: LaneSummary,
  counts: (request: ModelRequest) => boolean,
): Ledger {
  const unseen = new Map(requestsOf(lane).map((request) => [request.recordId, request]));
  const [context, charges, sent] = [new Context(), new Charges(), [] as Sent[]];
  const opening = events.find((event) => event.type === 'request' || (event.type === 'text' && isReply(event.text)));
  const repliesComeFirst = !namesRequests && opening?.type === 'text';
  let since = nothingYet();
  let previous: { at?: number; model?: string; input: number } | undefined;

  function send(request: ModelRequest, input: number): void {
    const { recordId } = request;
    const isOwn = (text: Text): boolean =>
      text.inferenceId === undefined ? repliesComeFirst && since.replies.has(text) : text.inferenceId === recordId;
    const texts = context.send(recordId, input, isOwn);
    // A request is recorded when its step ends, which is after its tools have run.
    const at = [...since.replies].find(isOwn)?.at ?? request.at;
    const model = nameOfModel(lane.models[request.model]);
    if (counts(request)) {
      charges.addInput(texts, request, sent.length);
      charges.addOutput('replies', request);
      const { changed, followsCut, failedAttempts } = since;
      if (previous && previous.model !== model) changed.push('model');
      const pauseMs = at === undefined || previous?.at === undefined ? undefined : at - previous.at;
      sent.push({
        request,
        repeated: Math.min(input, previous?.input ?? 0),
        pauseMs,
        changed,
        followsCut,
        failedAttempts,
      });
    }
    [previous, since] = [{ at, model, input }, nothingYet()];
  }

  for (const event of events) {
    if (event.type === 'text') {
      const text = { ...event.text };
      context.add(text);
      if (isReply(text)) since.replies.add(text);
    } else if (event.type === 'preamble') {
      if (context.setPreamble(event)) since.changed.push(event.slot);
    } else if (event.type === 'undo') context.undo(event.from);
    else if (event.type === 'cut') {
      context.cut(event);
      since.followsCut = true;
    } else {
      const request = unseen.get(event.recordId);
      if (request?.inputTokens !== undefined && !event.isAside) {
        unseen.delete(event.recordId);
        send(request, request.inputTokens);
      } else if (request && event.hasFailed && !event.isAside && counts(request))
        since.failedAttempts.push(request.recordId);
    }
  }
  for (const request of [...unseen.values()].filter(counts))
    charges.addWhole(request.compaction ? 'compaction' : 'unexplained', request);
  return { charges: [...charges.all.values()], sent };
}

const isReply = ({ kind }: Text): boolean => kind === 'replies';

const nothingYet = (): Pick<Sent, 'changed' | 'followsCut' | 'failedAttempts'> & { replies: Set<Text> } => ({
  replies: new Set(),
  changed: [],
  followsCut: false,
  failedAttempts: [],
});
