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
    if (this.#ids.has(id)) this.findings.breach('duplicate-id', line);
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
        if (record.type === 'session' && line > 1) break;
        if (record.type === 'session') this.#copiedThrough = asString(asObject(record.parent)?.copiedThrough);
        this.#modelLossDeclared ||= asList(record.missing).includes('model');
        break;
      case 'tool_call':
        if (callId !== undefined) upsert(this.#calls, callId, () => []).push(line);
        if (record.name === undefined) this.findings.breach('missing-tool-name', line);
        break;
      case 'tool_result':
        if (callId !== undefined && this.#answered.has(callId)) this.findings.breach('duplicate-result', line);
        if (callId !== undefined) this.#answered.add(callId);
        this.#results.push({ line, callId, approvalId: asString(record.approvalId) });
        break;
      case 'approval':
        this.#approvals.push({ line, callId });
        if (id !== undefined) this.#approvalsById.set(id, { line, callId });
        break;
      case 'inference':
        if (id !== undefined) this.#inferences.add(id);
        if (record.model === undefined) this.#withoutModel.push(line);
        break;
      case 'vcs':
        checkCommits(record, line, '', this.findings);
        break;
      default:
    }
  }

  end(): void {
    const { findings } = this;
    if (this.#copiedThrough !== undefined) findings.breach('copied-through', 1);
    for (const line of this.#modelLossDeclared ? [] : this.#withoutModel) findings.breach('missing-model-loss', line);
    for (const [id, lines] of this.#awaitedInferences)
      for (const line of this.#inferences.has(id) ? [] : lines) findings.breach('unresolved-inference', line);
    for (const [callId, lines] of this.#calls) {
      // A result pairs only with a call whose ID is unique.
      if (lines.length === 1 && this.#answered.has(callId)) continue;
      const message =
        lines.length > 1 ? 'several calls have this callId, so none has a result' : 'the call has no result';
      for (const line of lines) findings.warning('call-without-result', line, '/callId', message);
    }
    for (const { line, callId } of this.#approvals) {
      if (callId !== undefined && this.callCount(callId) !== 1) findings.breach('unpaired-approval', line);
    }
    for (const result of this.#results) this.#judgeResult(result);
  }

  #judgeResult({ line, callId, approvalId }: Mention & { approvalId?: string }): void {
    if (callId === undefined || this.callCount(callId) !== 1) this.findings.breach('unpaired-result', line);
    if (approvalId === undefined) return;
    const approval = this.#approvalsById.get(approvalId);
    if (!approval) this.findings.breach('unresolved-approval', line);
    else if (approval.callId !== undefined && approval.callId !== callId) {
      const message = `the approval on line ${approval.line} concerns another call`;
      this.findings.error('ASR-079', 'approval-call-mismatch', line, '/approvalId', message);
    }
  }
}

/** Checks ASR-032 on a `vcs` record or the payload at `base`. */
export function checkCommits(vcs: JsonObject, line: number, base: string, findings: Findings): void {
  const { parents, parentCount } = vcs;
  const fail = (code: string, pointer: string, message: string): void =>
    findings.error('ASR-032', code, line, base + pointer, message);
  if (Array.isArray(parents) && typeof parentCount === 'number' && parents.length !== parentCount)
    fail('parent-count', '/parentCount', `"parents" has ${parents.length} entries`);
  const rewrites = asList(vcs.rewrites).map((pair) => asObject(pair) ?? {});
  for (const [index, { from, to }] of rewrites.entries())
    if (typeof from === 'string' && from === to)
      fail('identical-rewrite', `/rewrites/${index}`, '"from" and "to" are the same commit');
  const pr = asObject(vcs.pr) ?? {};
  const singles = [vcs.commit, vcs.headBefore, vcs.headAfter, pr.headCommit, pr.mergeCommit];
  const ids = [
    ...singles,
    ...asList(parents),
    ...asList(pr.commits),
    ...rewrites.flatMap(({ from, to }) => [from, to]),
  ];
  const lengths = new Set(ids.flatMap((id) => (typeof id === 'string' && FULL_COMMIT.test(id) ? [id.length] : [])));
  if (lengths.size > 1) fail('mixed-commit-lengths', '', 'the full commit IDs differ in length');
}
