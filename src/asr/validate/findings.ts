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
  /** By line, code and pointer. Only the first 10,000 are listed; the counts are complete. */
  diagnostics: Finding[];
}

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
