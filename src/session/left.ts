// What a session loses when it goes on elsewhere.

/** Counts by kind. A kind with none is absent. */
export interface Left {
  /** Parts of replies. Their signatures go with them. */
  thinking?: number;
  /** Provider signatures that an archive did not keep. */
  signatures?: number;
  /** What Kimi told its model by itself, the system prompt included. */
  reminders?: number;
  /** Messages and calls that an undo took back. */
  undone?: number;
  /** Messages and calls that a summary replaced. */
  compacted?: number;
  /** Prompts of which a compaction kept only a part. */
  cutPrompts?: number;
  /** Messages and calls from before the context was cleared. */
  cleared?: number;
  /** Replies that broke off in an error. */
  failedAttempts?: number;
  /** The subagents whose own conversations stay behind. */
  subagents?: number;
  /** Sound, video, and images that are missing, broken, or more than a model's API takes. */
  media?: number;
  /** Distinct values, which stand as markers. */
  secrets?: number;
  /** Calls with no recorded result. Each gets one that says so. */
  missingResults?: number;
  /** Results with no recorded call. */
  strayResults?: number;
  damagedLines?: number;
  /** Messages that were dropped to fit the limit. */
  overLimit?: number;
  /** Texts that were cut to fit the limit. */
  shortened?: number;
}

export function countLeft(left: Left, kind: keyof Left, count = 1): void {
  if (count > 0) left[kind] = (left[kind] ?? 0) + count;
}
