// ASR-069, ASR-070 and ASR-079: the rules that span records. Only IDs are held, and judged at the end.
import { upsert } from '../../base/collections.js';
import { asList, asObject, asString, type JsonObject } from '../../base/json.js';
import type { Findings } from './findings.js';
import { FULL_COMMIT } from './values.js';

interface Mention {
  line: number;
  callId?: string;
}

export class Links {
  readonly #ids = new Set<string>();
  readonly #calls = new Map<string, number[]>();
  readonly #results: (Mention & { approvalId?: string })[] = [];
  readonly #answered = new Set<string>();
  readonly #approvals: Mention[] = [];
  readonly #approvalsById = new Map<string, Mention>();
  readonly #inferences = new Set<string>();
  readonly #awaitedInferences = new Map<string, number[]>();
  readonly #withoutModel: number[] = [];
  #modelLossDeclared = false;
  #copiedThrough?: string;

  constructor(private readonly findings: Findings) {}

  claimId(id: unknown, line: number): void {
    if (typeof id !== 'string') return;
    if (this.#ids.has(id)) this.findings.error('ASR-007', 'duplicate-id', line, '/id', 'an earlier record has this ID');
    this.#ids.add(id);
  }

  hasId(id: string): boolean {
    return this.#ids.has(id);
  }

  callCount(callId: string): number {
    return this.#calls.get(callId)?.length ?? 0;
  }

  take(record: JsonObject, line: number): void {
    const [id, callId, inferenceId] = [asString(record.id), asString(record.callId), asString(record.inferenceId)];
    if (line > 1 && id === this.#copiedThrough) this.#copiedThrough = undefined;
    if (inferenceId !== undefined && !this.#inferences.has(inferenceId))
      upsert(this.#awaitedInferences, inferenceId, () => []).push(line);

    switch (record.type) {
      case 'session':
      case 'session_info':
        if (record.type === 'session' && line === 1)
          this.#copiedThrough = asString(asObject(record.parent)?.copiedThrough);
        if (record.type === 'session_info' || line === 1)
          this.#modelLossDeclared ||= asList(record.missing).includes('model');
        break;
      case 'tool_call':
        if (callId !== undefined) upsert(this.#calls, callId, () => []).push(line);
        if (record.name === undefined)
          this.findings.warning('missing-tool-name', line, '/name', 'the call has no tool name');
        break;
      case 'tool_result':
        if (callId !== undefined && this.#answered.has(callId)) {
          this.findings.error('ASR-026', 'duplicate-result', line, '/callId', 'an earlier result has this callId');
        }
        if (callId !== undefined) this.#answered.add(callId);
        this.#results.push({ line, callId, approvalId: asString(record.approvalId) });
        break;
      case 'approval':
        this.#approvals.push({ line, callId });
        if (id !== undefined) this.#approvalsById.set(id, { line, callId });
        break;
      case 'inference':
        if (id !== undefined) this.addInference(id);
        if (record.model === undefined) this.#withoutModel.push(line);
        break;
      case 'vcs':
        checkCommits(record, line, '', this.findings);
        break;
      default:
    }
  }

  addInference(id: string): void {
    this.#inferences.add(id);
    this.#awaitedInferences.delete(id);
  }

  end(): void {
    const { findings } = this;
    if (this.#copiedThrough !== undefined) {
      findings.error('ASR-041', 'copied-through', 1, '/parent/copiedThrough', 'no record after the header has this ID');
    }
    for (const line of this.#modelLossDeclared ? [] : this.#withoutModel) {
      findings.error(
        'ASR-035',
        'missing-model-loss',
        line,
        '/model',
        'the inference has no model, and "missing" does not list "model"',
      );
    }
    for (const line of [...this.#awaitedInferences.values()].flat()) {
      findings.warning('unresolved-inference', line, '/inferenceId', 'no inference has this ID');
    }
    for (const [callId, lines] of this.#calls) {
      // A result pairs only with a call whose ID is unique.
      if (lines.length === 1 && this.#answered.has(callId)) continue;
      const message =
        lines.length > 1 ? 'several calls have this callId, so none has a result' : 'the call has no result';
      for (const line of lines) findings.warning('call-without-result', line, '/callId', message);
    }
    for (const { line, callId } of this.#approvals) {
      if (callId !== undefined && this.callCount(callId) !== 1)
        findings.warning('unpaired-approval', line, '/callId', 'no single call has this callId');
    }
    for (const result of this.#results) this.#judgeResult(result);
  }

  #judgeResult({ line, callId, approvalId }: Mention & { approvalId?: string }): void {
    if (callId === undefined || this.callCount(callId) !== 1)
      this.findings.warning('unpaired-result', line, '/callId', 'the result pairs with no single call');
    if (approvalId === undefined) return;
    const approval = this.#approvalsById.get(approvalId);
    if (!approval)
      this.findings.error('ASR-079', 'unresolved-approval', line, '/approvalId', 'no approval has this ID');
    else if (approval.callId !== undefined && approval.callId !== callId) {
      this.findings.error(
        'ASR-079',
        'approval-call-mismatch',
        line,
        '/approvalId',
        `the approval on line ${approval.line} concerns another call`,
      );
    }
  }
}

/** ASR-032, for a `vcs` record or the payload at `base`. */
export function checkCommits(vcs: JsonObject, line: number, base: string, findings: Findings): void {
  const { parents, parentCount } = vcs;
  if (Array.isArray(parents) && typeof parentCount === 'number' && parents.length !== parentCount) {
    findings.error('ASR-032', 'parent-count', line, `${base}/parentCount`, `"parents" has ${parents.length} entries`);
  }
  const rewrites = asList(vcs.rewrites).map((pair) => asObject(pair) ?? {});
  for (const [index, { from, to }] of rewrites.entries()) {
    if (typeof from === 'string' && from === to)
      findings.error(
        'ASR-032',
        'identical-rewrite',
        line,
        `${base}/rewrites/${index}`,
        '"from" and "to" are the same commit',
      );
  }
  const pr = asObject(vcs.pr) ?? {};
  const ids = [
    vcs.commit,
    vcs.headBefore,
    vcs.headAfter,
    pr.headCommit,
    pr.mergeCommit,
    ...asList(parents),
    ...asList(pr.commits),
    ...rewrites.flatMap(({ from, to }) => [from, to]),
  ];
  const lengths = new Set(ids.flatMap((id) => (typeof id === 'string' && FULL_COMMIT.test(id) ? [id.length] : [])));
  if (lengths.size > 1)
    findings.error('ASR-032', 'mixed-commit-lengths', line, base, 'the full commit IDs differ in length');
}
