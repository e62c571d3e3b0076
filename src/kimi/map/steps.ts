// The steps that are still open, and the requests and usage records met meanwhile.
// The engines write these in different orders, so they are matched only when the steps close.
import type { Loss, Usage } from '../../asr/model.js';
import { asName, asString, type JsonObject } from '../../base/json.js';
import type { Attempt, Failure, OpenCall, Step } from './pending.js';
import type { Slot } from './slot.js';
import { failureOf, fold, inferenceOf, sameUsage, turnIdOf, turnStepOf, usageOf } from './step.js';

interface UsageReport {
  slot: Slot;
  usage?: Usage;
  modelAlias?: string;
  /** The kind of request that it reports on. */
  kind: string;
  /** The nearest earlier request of that kind. */
  attempt?: Attempt;
  step?: Step;
}

export interface StepMemory {
  hasUsageRecords: boolean;
  /** A `full_compaction.begin` has come, and its end has not. */
  compacting: boolean;
  messageIds: Set<string>;
}

export class Steps {
  /** How often the open steps were closed. */
  closings = 0;
  current?: Step;
  #open = new Map<string, Step>();
  #attempts: Attempt[] = [];
  #reports: UsageReport[] = [];
  /** Calls whose `step.end` had usage that no usage record has repeated yet. */
  #unrepeated: Attempt[] = [];

  constructor(
    private readonly memory: StepMemory,
    private readonly losses: Set<Loss>,
  ) {}

  get idle(): boolean {
    return this.#open.size === 0 && this.#attempts.length === 0 && this.#reports.length === 0;
  }

  get allEnded(): boolean {
    return this.current === undefined || this.current.end !== undefined;
  }

  /** A compaction can run beside the steps; its request must stay in reach of its usage record. */
  get awaitsCompaction(): boolean {
    const last = this.memory.compacting ? this.#attempts.findLast(({ kind }) => kind === 'compaction') : undefined;
    return last !== undefined && this.#open.size < 8 && !this.#reports.some(({ attempt }) => attempt === last);
  }

  begin(event: JsonObject, slot: Slot, modelAlias: string | undefined): Step {
    if (!this.awaitsCompaction) this.close('interrupted');
    this.#unrepeated = [];
    return this.stepOf(event.uuid, event, slot, modelAlias);
  }

  /** The open step with this UUID. One whose `step.begin` was lost opens here. */
  stepOf(nativeUuid: unknown, event: JsonObject, slot: Slot, modelAlias: string | undefined): Step {
    const uuid = asString(nativeUuid) ?? '';
    let step = this.#open.get(uuid);
    if (!step) {
      const turnStep = turnStepOf(event);
      const attempts = this.#attempts.filter((attempt) => !attempt.step && attempt.request?.turnStep === turnStep);
      step = {
        uuid,
        openedAt: slot.id,
        opening: slot,
        turnId: turnIdOf(event.turnId),
        turnStep,
        modelAlias,
        attempts,
        parts: [],
        calls: [],
      };
      for (const attempt of attempts) attempt.step = step;
      this.#open.set(uuid, step);
    }
    return (this.current = step);
  }

  callerOf(callId: unknown): Step | undefined {
    return this.current?.calls.some((call) => call.id === callId) ? this.current : undefined;
  }

  /** The call of the open step that a result answers, where that is certain although the ID repeats in the lane. */
  callAnswered(callId: string | undefined, parentUuid: unknown): OpenCall | undefined {
    const waiting = this.current?.calls.filter(({ id, isAnswered }) => id === callId && !isAnswered) ?? [];
    const named = waiting.filter(({ uuid }) => uuid === undefined || parentUuid === undefined || uuid === parentUuid);
    const [call] = named.length === 1 ? named : [];
    if (call) call.isAnswered = true;
    return call;
  }

  request(request: JsonObject, slot: Slot): void {
    const kind = asName(request.kind) ?? 'loop';
    const { current } = this;
    const belongs =
      kind === 'loop' && current && !current.end && (request.turnStep ?? current.turnStep) === current.turnStep;
    const attempt: Attempt = {
      id: `inf-${slot.id}`,
      kind,
      request,
      requestSlot: slot,
      last: slot,
      step: belongs ? current : undefined,
    };
    attempt.step?.attempts.push(attempt);
    this.#attempts.push(attempt);
  }

  report(record: JsonObject, slot: Slot): void {
    const scope = asName(record.usageScope) ?? 'turn';
    const kind = scope === 'turn' ? 'loop' : scope === 'session' ? 'compaction' : scope;
    const attempt = this.#attempts.findLast((candidate) => candidate.kind === kind);
    const step = kind === 'loop' ? this.current : undefined;
    const label = scope === 'session' && !attempt && !this.memory.compacting ? scope : kind;
    this.#reports.push({
      slot,
      usage: usageOf(record.usage),
      modelAlias: asName(record.model),
      kind: label,
      attempt,
      step,
    });
  }

  noteGap(): void {
    if (this.current) this.current.hasGap = true;
  }

  /** `unended` is what the closing line implies for a step that has no `step.end`. */
  close(unended?: Failure): void {
    this.closings++;
    for (const step of this.#open.values()) this.#complete(step);
    for (const report of this.#reports) this.#account(report);
    for (const step of this.#open.values()) this.#finish(step, failureOf(step, unended));
    for (const attempt of this.#attempts) this.#emit(attempt);
    this.#open = new Map();
    this.#attempts = [];
    this.#reports = [];
    this.current = undefined;
  }

  /** `step.end` completes the step's last request, or stands for a call that left no request. */
  #complete(step: Step): void {
    if (!step.end) return;
    const usage = usageOf(step.end.event.usage);
    const attempt =
      step.attempts.at(-1) ?? (usage || !failureOf(step, undefined) ? this.#derive(step, step.end.slot) : undefined);
    if (!attempt) return;
    attempt.end = step.end.event;
    attempt.last = step.end.slot;
    attempt.usage = usage;
    if (usage) this.#unrepeated.push(attempt);
  }

  #derive(step: Step, last: Slot): Attempt {
    const attempt: Attempt = { id: `inf-${step.openedAt}`, kind: 'loop', step, last, end: step.end?.event };
    step.attempts.push(attempt);
    this.#attempts.push(attempt);
    return attempt;
  }

  /** A usage record repeats a `step.end`, or else is the only word of those tokens. It never counts twice. */
  #account({ slot, usage, modelAlias, kind, attempt, step }: UsageReport): void {
    const repeats = kind === 'loop' && usage ? this.#unrepeated.findIndex((call) => sameUsage(call.usage, usage)) : -1;
    let call = repeats >= 0 ? this.#unrepeated.splice(repeats, 1)[0] : (attempt ?? step?.attempts.at(-1));
    if (call && (repeats >= 0 || !usage)) {
      call.modelAlias ??= modelAlias;
      return;
    }
    if (!usage && kind === 'loop') return;

    if (!call && step) call = this.#derive(step, step.end?.slot ?? slot);
    const usageRecord = call && !call.usage ? 'joined' : 'alone';
    if (!call || call.usage) this.#attempts.push((call = { id: `inf-${slot.id}`, kind, last: slot }));
    Object.assign(call, { usage, usageRecord, modelAlias, last: slot.line > call.last.line ? slot : call.last });
    this.memory.hasUsageRecords = true;
  }

  #finish(step: Step, failure: Failure | undefined): void {
    const final = step.attempts.at(-1);
    if (final) {
      final.failure = failure;
      final.error = step.error;
    } else this.losses.add('usage');
    for (const earlier of step.attempts.slice(0, -1)) if (!earlier.usage) earlier.failure = 'failed';
    step.inferenceId = final?.id;
    fold(step, failure, this.memory.messageIds);
    if (step.opening && !final?.request && !step.lastPart && step.calls.length === 0)
      step.opening.notes.emptyStep = true;
    // An unanswered call keeps its step alive, but must not keep the step's lines.
    step.attempts = [];
    step.parts = [];
    step.calls = [];
    step.opening = step.lastPart = step.end = undefined;
  }

  #emit(attempt: Attempt): void {
    const inference = inferenceOf(attempt);
    if (!inference.model) this.losses.add('model');
    if (inference.usage?.inputTokens === undefined || inference.usage.outputTokens === undefined)
      this.losses.add('usage');
    if (attempt.last === attempt.requestSlot) attempt.last.project(inference, attempt.id);
    else attempt.last.derive(inference, attempt.id);
  }
}
