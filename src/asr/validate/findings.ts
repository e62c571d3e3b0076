import { compare, uniqueBy } from '../../base/collections.js';
import type { Fault } from './shape.js';

export interface Finding {
  severity: 'error' | 'warning';
  /** An ASR requirement such as `ASR-007`, or `registry` or `bundle` for rules outside the published spec. */
  requirement: string;
  code: string;
  /** The physical line, from 1; null when the whole file is meant. */
  line: number | null;
  /** A JSON pointer into the record. */
  pointer: string;
  message: string;
}

export interface Validation {
  /** Well-formed and consistent. It says nothing of faithfulness, or of being safe to share. */
  valid: boolean;
  errors: number;
  warnings: number;
  /** They are sorted by line, code and pointer. Only the first 10,000 are listed, but the counts are complete. */
  diagnostics: Finding[];
}

type Rule = [requirement: string, pointer: string, message: string];

/** The published rules whose wording never varies, by their codes. A breach of ASR-070 is only a warning. */
const RULES = {
  'missing-header': ['ASR-002', '/type', 'line 1 must be a session record'],
  'extra-header': ['ASR-002', '/type', 'only line 1 may be a session record'],
  'duplicate-id': ['ASR-007', '/id', 'an earlier record has this ID'],
  'duplicate-result': ['ASR-026', '/callId', 'an earlier result has this callId'],
  'missing-model-loss': ['ASR-035', '/model', 'the inference has no model, and "missing" does not list "model"'],
  'copied-through': ['ASR-041', '/parent/copiedThrough', 'no record after the header has this ID'],
  'annotation-in-session': ['ASR-061', '/type', 'annotations belong in a file named *.annotations.jsonl'],
  supersedes: ['ASR-064', '/supersedes', 'no earlier annotation has this ID'],
  'unresolved-approval': ['ASR-079', '/approvalId', 'no approval has this ID'],
  'incomplete-line': ['ASR-070', '', 'the last line has no LF, and is not read'],
  'unknown-type': ['ASR-070', '/type', 'the record type is unknown'],
  'missing-tool-name': ['ASR-070', '/name', 'the call has no tool name'],
  'unresolved-inference': ['ASR-070', '/inferenceId', 'no inference has this ID'],
  'unpaired-approval': ['ASR-070', '/callId', 'no single call has this callId'],
  'unpaired-result': ['ASR-070', '/callId', 'the result pairs with no single call'],
} satisfies Record<string, Rule>;

const MOST_LISTED = 10_000;

export class Findings {
  readonly #listed: Finding[] = [];
  readonly #counts = { error: 0, warning: 0 };

  error(requirement: string, code: string, line: number | null, pointer: string, message: string): void {
    this.#add({ severity: 'error', requirement, code, line, pointer, message });
  }

  /** Every warning that the spec demands is ASR-070. */
  warning(code: string, line: number | null, pointer: string, message: string, requirement = 'ASR-070'): void {
    this.#add({ severity: 'warning', requirement, code, line, pointer, message });
  }

  breach(code: keyof typeof RULES, line: number): void {
    const [requirement, pointer, message] = RULES[code];
    this.#add({ severity: requirement === 'ASR-070' ? 'warning' : 'error', requirement, code, line, pointer, message });
  }

  faults(faults: Fault[], line: number | null): void {
    if (faults.length === 0) return;
    // Two shapes can govern one value, and then say the same of it.
    for (const fault of uniqueBy(faults, ({ requirement, pointer, message }) => requirement + pointer + message)) {
      this.error(fault.requirement, fault.code, line, fault.pointer, fault.message);
    }
  }

  result(): Validation {
    const diagnostics = this.#listed.toSorted(
      (a, b) => (a.line ?? 0) - (b.line ?? 0) || compare(a.code, b.code) || compare(a.pointer, b.pointer),
    );
    return { valid: this.#counts.error === 0, errors: this.#counts.error, warnings: this.#counts.warning, diagnostics };
  }

  #add(finding: Finding): void {
    this.#counts[finding.severity]++;
    if (this.#listed.length < MOST_LISTED) this.#listed.push(finding);
  }
}
