// Requests that a provider refused for a rate or quota limit.
import type { Json } from '../base/json.js';

const LIMIT_CODE = /^(?:429|402)$|rate.?limit|quota/i;
const LIMIT_WORDING =
  /^(?:\[[\w.]+\] )?(?:429|402)\b|rate.?limit|too many requests|\bquota\b|usage limit|insufficient balance|account balance|in arrears/i;

/** An overloaded provider answers 429 too, but no limit of the person's was reached. */
export function isLimit({ code, message = '' }: { code?: Json; message?: string } = {}): boolean {
  const head = message.slice(0, 500);
  if (/overloaded/i.test(head)) return false;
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
