export const KiB = 2 ** 10;
export const MiB = 2 ** 20;

export const LIMITS = {
  lineBytes: 256 * MiB,
  depth: 512,
  /** A subagent that lies deeper is shown only by itself. */
  agentDepth: 32,
  /** No request or session of another producer has more, and millions of such counts still sum to 64 bits. */
  tokens: 10 ** 12,
  /** A longer line travels as a blob. */
  inlineBytes: MiB,
  /** A larger state.json is trimmed in the streams and travels whole as a blob. */
  stateBytes: 64 * KiB,
  /** Larger media stay side files and are not embedded in a message. */
  mediaBytes: 64 * MiB,
  /** A shorter lane is read anew in less time than a checkpoint saves. */
  checkpointBytes: MiB,
  zipBytes: 4096 * MiB,
  zipEntries: 100_000,
} as const;
