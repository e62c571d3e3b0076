// The library. Each function loads its code on first use, so that a quick question starts quickly.
import type { AsrRecord } from './asr/model.js';
import type { Diagnostic } from './base/diagnostics.js';
import type { RunOptions } from './base/pool.js';
import type { ViewOptions } from './catalog/catalog.js';
import type { LaneOptions } from './catalog/read-lane.js';
import type { SummaryOptions } from './catalog/summaries/summaries.js';
import type { DoctorOptions, DoctorReport } from './ops/doctor/doctor.js';
import type { ExportOptions } from './ops/export/export.js';
import type { ExportReport } from './ops/export/report.js';
import type { ForgetReport } from './ops/forget.js';
import type { RestoreOptions, RestoreReport } from './ops/restore/restore.js';
import type { ValidationReport } from './ops/validate/validate.js';
import type { VerifyOptions, VerifyReport } from './ops/verify/verify.js';
import type { Blame, BlameOptions } from './query/blame/blame.js';
import type { CommitLog, LogOptions } from './query/blame/log.js';
import type { ListOptions, SessionList } from './query/list.js';
import type { Patch, PatchOptions } from './query/patch.js';
import type { ResumeOptions, ResumeReport } from './ops/resume/request.js';
import type { SearchOptions, SearchReport } from './query/search/search.js';
import type { SecretsReport } from './query/secrets/secrets.js';
import type { Settings } from './query/settings.js';
import type { TablesOptions } from './query/tables/partitions.js';
import type { Transcript, TranscriptOptions } from './query/transcript.js';
import type { Prices } from './query/usage/prices.js';
import type { UsageOptions, UsageReport } from './query/usage/usage.js';
import type { TablesReport } from './render/parquet/tables.js';

async function underRules<Result extends { diagnostics: Diagnostic[] } | undefined>(
  options: { redact?: readonly string[] } | undefined,
  run: () => Promise<Result>,
): Promise<Result> {
  const { redact = [] } = options ?? {};
  return redact.length === 0 ? run() : (await import('./catalog/safe-messages.js')).withSafeMessages(redact, run);
}

/** Writes or updates a bundle. Throws `UsageError` for a wrong call; other problems are in the report. */
export const exportBundle = async (options: ExportOptions): Promise<ExportReport> =>
  underRules(options, async () => (await import('./ops/export/export.js')).exportBundle(options));

/** Exports the session that a hook event of Kimi Code names. `event` is the JSON that Kimi passes to the hook. */
export const exportAfterHook = async (event: string, options: ExportOptions): Promise<ExportReport | undefined> =>
  underRules(options, async () => (await import('./ops/export/hook.js')).exportAfterHook(event, options));

/** Removes sessions from a bundle for good, by ID or unique prefix. */
export const forgetSessions = async (bundle: string, ids: readonly string[]): Promise<ForgetReport> =>
  (await import('./ops/forget.js')).forgetSessions(bundle, ids);

/** Checks streams, folders of streams and bundles, from any producer. */
export const validatePaths = async (
  paths: readonly string[],
  options?: Pick<RunOptions, 'jobs' | 'signal'>,
): Promise<ValidationReport> => (await import('./ops/validate/validate.js')).validatePaths(paths, options);

/** Compares a bundle with the native files, line by line. */
export const verifyBundle = async (options: VerifyOptions): Promise<VerifyReport> =>
  (await import('./ops/verify/verify.js')).verifyBundle(options);

/** Rebuilds a bundle's sessions under a Kimi home. */
export const restoreBundle = async (options: RestoreOptions): Promise<RestoreReport> =>
  underRules(options, async () => (await import('./ops/restore/restore.js')).restoreBundle(options));

/** Says why Kimi will not open or list a session. It writes only with `fix`. */
export const doctor = async (options?: DoctorOptions): Promise<DoctorReport> =>
  underRules(options, async () => (await import('./ops/doctor/doctor.js')).doctor(options));

/** One lane's typed records, from a journal, session folder, zip, home, bundle or stream. Nothing is written. */
export async function* readLane(source: string, options?: LaneOptions): AsyncGenerator<AsrRecord, void> {
  yield* (await import('./catalog/read-lane.js')).readLane(source, options);
}

export const listSessions = async (options?: SummaryOptions | ListOptions): Promise<SessionList> =>
  underRules(options, async () => (await import('./query/list.js')).listSessions(options));

export const usageReport = async (options?: UsageOptions): Promise<UsageReport> =>
  underRules(options, async () => (await import('./query/usage/usage.js')).usageReport(options));

/** Reads and checks a price file for `usageReport`. */
export const readPrices = async (path: string): Promise<Prices> =>
  (await import('./query/usage/prices.js')).readPrices(path);

/** A session's conversation, for `renderTranscript` or a program of your own. */
export const readTranscript = async (options: TranscriptOptions): Promise<Transcript> =>
  underRules(options, async () => (await import('./query/transcript.js')).readTranscript(options));

export const searchSessions = async (options: SearchOptions): Promise<SearchReport> =>
  underRules(options, async () => (await import('./query/search/search.js')).searchSessions(options));

/** Each secret's marker and kind, and where and when it was seen. Never a value. */
export const findSecrets = async (options?: ViewOptions): Promise<SecretsReport> =>
  underRules(options, async () => (await import('./query/secrets/secrets.js')).findSecrets(options));

/** For each line of a file in a Git work tree, the prompt that wrote it and the session that committed it. */
export const blameFile = async (options: BlameOptions): Promise<Blame> =>
  underRules(options, async () => (await import('./query/blame/blame.js')).blameFile(options));

/** A repository's commits, each with the prompts behind it. */
export const logCommits = async (options?: LogOptions): Promise<CommitLog> =>
  underRules(options, async () => (await import('./query/blame/log.js')).logCommits(options));

/** The applied edits of a session or a turn, for `renderPatch`. */
export const readPatch = async (options: PatchOptions): Promise<Patch> =>
  underRules(options, async () => (await import('./query/patch.js')).readPatch(options));

/** Writes the Parquet tables. */
export const writeTables = async (options: TablesOptions): Promise<TablesReport> =>
  underRules(options, async () => (await import('./library/tables.js')).writeTables(options));

/** Reads the person's config.toml. No other function does so by itself. */
export const readSettings = async (file?: string): Promise<Settings> =>
  (await import('./query/settings.js')).readSettings(file);

/** Prepares a session for Kimi or another agent, and gives the command that continues it. It starts nothing. */
export const resumeSession = async (options: ResumeOptions): Promise<ResumeReport> =>
  underRules(options, async () => (await import('./library/resume.js')).resumeSession(options));

export { defaultHome } from './kimi/home/home-files.js';
export type { RunOptions, Settings };
export { PROFILES, type Profile } from './asr/meta.js';
export { isCopy } from './asr/model.js';
export { toAsrJson } from './asr/profile.js';
export { UsageError, type Diagnostic, type DiagnosticCode, type Severity } from './base/diagnostics.js';
export { VERSION } from './base/version.js';
export * as terminal from './render/terminal/index.js';
export { usageCsv } from './render/csv.js';
export { toAgentTrace, type AgentTrace } from './render/agent-trace.js';
export { logMarkdown } from './render/log-markdown.js';
export { renderPatch } from './render/patch.js';
export { AGENTS, GROUPINGS, HIT_KINDS, HIT_ORDERS, USAGE_ORDERS } from './query/choices.js';
export type { Agent, Grouping, HitKind, HitOrder, UsageOrder } from './query/choices.js';
export { FORMATS, renderTranscript, type Format, type RenderOptions } from './render/transcript/index.js';

export type * from './asr/model.js';
export type { Finding, Validation } from './asr/validate/findings.js';
export type { Comparison, Difference, Status } from './ops/verify/compare.js';
export type { Problem, ProblemCode } from './kimi/repair/problem.js';
export type { DoctorOptions, DoctorReport, ExaminedSession } from './ops/doctor/doctor.js';
export type { Progress } from './ops/export/export.js';
export type { NothingToExport, UnassignedPolicy } from './ops/export/report.js';
export type { RestoredSession } from './ops/restore/account.js';
export type { FileValidation } from './ops/validate/validate-file.js';
export type { PathMap } from './base/path-map.js';
export type { SelectionOptions } from './catalog/selection.js';
export type { ListedSession } from './query/list.js';
export type { Price } from './query/usage/prices.js';
export type { Left } from './session/left.js';
export type { Tokens } from './session/tokens.js';
export type { FileUse, Hit } from './query/search/hit.js';
export type { SecretFile, SecretFinding, SecretsReport } from './query/secrets/secrets.js';
export type { ViewOptions } from './catalog/catalog.js';
export type { Entry, MessageEntry, NoteEntry, Run, ToolEntry, Verdict } from './session/entry.js';
export type { Status as EntryStatus } from './session/status.js';
export type { Figures } from './query/usage/figures.js';
export type { Limit } from './query/usage/limits.js';
export type { UsageRow } from './query/usage/usage.js';
export type { BlamedLine, LineRange } from './query/blame/blame.js';
export type { Credit, Evidence } from './query/blame/inquiry.js';
export type { LoggedCommit } from './query/blame/log.js';
export type { PatchedFile, UncoveredFile } from './query/patch.js';
export type { Hunk } from './session/patch/hunks.js';
export type { Blame, BlameOptions, CommitLog, LogOptions, Patch, PatchOptions };
export type { ExportOptions, ExportReport, ForgetReport, LaneOptions, Prices, RestoreOptions, RestoreReport };
export type { ResumeOptions, ResumeReport };
export type { ListOptions, SearchOptions, SearchReport, SessionList, SummaryOptions, TablesOptions, TablesReport };
export type { Transcript, TranscriptOptions, UsageOptions, UsageReport, ValidationReport, VerifyOptions, VerifyReport };
