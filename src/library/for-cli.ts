// What the command uses: the library, and the wording and choices that are promised to no other program.
import type { Invocation } from '../base/shell-words.js';

export * from '../index.js';
export { PROFILES } from '../asr/meta.js';
export type { PathMap } from '../base/path-map.js';
export { VERSION } from '../base/version.js';
export type { SelectionOptions } from '../catalog/selection.js';
export type { Progress } from '../ops/export/export.js';
export type { NothingToExport } from '../ops/export/report.js';
export type { LineRange } from '../query/blame/blame.js';
export { AGENTS, GROUPINGS, HIT_KINDS, HIT_ORDERS, LIST_ORDERS, USAGE_ORDERS } from '../query/choices.js';
export type { Agent, Grouping, HitKind, HitOrder, ListOrder, UsageOrder } from '../query/choices.js';
export * as terminal from '../render/terminal/index.js';
export { FORMATS, type Format } from '../render/transcript/index.js';
export { isFailing, workOffQueue } from './archive-for-cli.js';
export { catchUp, keepCompiled } from './catch-up.js';
export { SHELLS } from '../base/shell-words.js';
export { withHomeFolder } from '../base/system.js';
export const runInTerminal = async (invocation: Invocation): Promise<number> =>
  (await import('../base/programs.js')).runInTerminal(invocation);
export { commandFile } from '../base/background.js';
export const page = async (pieces: readonly string[]): Promise<boolean> =>
  (await import('../base/pager.js')).page(pieces);
export const loadChooser = (): Promise<typeof import('../render/terminal/chooser.js')> =>
  import('../render/terminal/chooser.js');
export const loadFollower = (): Promise<typeof import('./follow.js')> => import('./follow.js');
export const askSelf = async (args: readonly string[], signal: AbortSignal): Promise<string> =>
  (await import('../base/programs.js')).askSelf(args, signal);
