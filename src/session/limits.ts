// Requests that a provider refused for a rate or quota limit.
import type { Json } from '../base/json.js';

const LIMIT_CODE = /^(?:429|402)$|rate.?limit|quota/i;
const LIMIT_WORDING =
  /^(?:\[[\w.]+\] )?(?:429|402)\b|rate.?limit|too many requests|\bquota\b|(?:usage|concurrent request) limit|insufficient balance|account balance|in arrears/i;
/** An overloaded provider answers 429 too, and one that cannot verify a membership 402. No limit was reached then. */
const NO_LIMIT = /overloaded|\bverif(?:y|ying|ied|ication)\b.*\bmembership|\bmembership\b.*\bverif/i;

export function isLimit({ code, message = '' }: { code?: Json; message?: string } = {}): boolean {
  const head = message.slice(0, 500);
  if (NO_LIMIT.test(head)) return false;
  return (
    ((typeof code === 'string' || typeof code === 'number') && LIMIT_CODE.test(String(code))) ||
    LIMIT_WORDING.test(head)
  );
}

export interface LimitHit {
  /** The request, or where none was recorded, the record that tells of the failure. */
  recordId: string;
  at?: number;
  /** Indexes into the lane's lists. */
  turn: number;
  model: number;
  message: string;
}
