// The library. Each function loads its code on first use, so that a quick question starts quickly.
import { isCopy as isCopied, type AsrRecord } from './asr/model.js';
import { toAsrJson as spellRecord } from './asr/profile.js';
import type { RunOptions } from './base/pool.js';
import type { ViewOptions } from './catalog/catalog.js';
import type { LaneOptions } from './catalog/read-lane.js';
import * as takes from './library/options.js';
import { noteSettingsFile } from './library/settings-keys.js';
import { libraryFunction } from './library/wrapper.js';
import type { DoctorOptions, DoctorReport } from './ops/doctor/doctor.js';
import type { ExportOptions } from './ops/export/export.js';
import type { ExportReport } from './ops/export/report.js';
import type { ForgetReport } from './ops/forget.js';
import type { PruneOptions, PruneReport } from './ops/prune/prune.js';
import type { SetupOptions, SetupReport } from './ops/setup/setup.js';
import type { StatusOptions, StatusReport } from './ops/status/status.js';
import type { RestoreOptions, RestoreReport } from './ops/restore/restore.js';
import type { ResumeOptions, ResumeReport } from './ops/resume/request.js';
import type { SecretChange } from './ops/secrets.js';
import type { ValidationReport } from './ops/validate/validate.js';
import type { VerifyOptions, VerifyReport } from './ops/verify/verify.js';
import type { Blame, BlameOptions } from './query/blame/blame.js';
import type { CommitLog, LogOptions } from './query/blame/log.js';
import type { ExplainOptions, ExplainReport } from './query/explain/explain.js';
import type { ListOptions, SessionList } from './query/list.js';
import type { Patch, PatchOptions } from './query/patch.js';
import type { SearchOptions, SearchReport } from './query/search/search.js';
import type { SecretsReport } from './query/secrets/secrets.js';
import type { Settings } from './query/settings.js';
import type { TablesOptions } from './query/tables/partitions.js';
import type { Transcript, TranscriptOptions } from './query/transcript.js';
import type { OverviewOptions, UsageOverview } from './query/usage/overview.js';
import type { Prices } from './query/usage/prices.js';
import type { UsageOptions, UsageReport } from './query/usage/usage.js';
import type { RedactOptions } from './redact/known.js';
import { toAgentTrace as traceOf, type AgentTrace } from './render/agent-trace.js';
import { usageCsv as csvOf } from './render/csv.js';
import { logMarkdown as markdownOf } from './render/log-markdown.js';
import type { TablesReport } from './render/parquet.js';
import { renderPatch as patchText } from './render/patch.js';
import { renderTranscript as transcriptText, type RenderOptions } from './render/transcript/index.js';

/** Writes or updates a bundle. Throws `UsageError` for a wrong call; other problems are in the report. */
export const exportBundle = libraryFunction(
  { name: 'exportBundle', options: takes.EXPORT },
  async (options: ExportOptions): Promise<ExportReport> =>
    (await import('./ops/status/recorded-export.js')).exportAndRecord(options),
);

/** Exports the session that a hook event of Kimi Code names. `event` is the JSON that Kimi passes to the hook. */
export const exportAfterHook = libraryFunction(
  { name: 'exportAfterHook', options: takes.EXPORT, at: 1 },
  async (event: string, options: ExportOptions): Promise<ExportReport | undefined> =>
    (await import('./ops/hook/after-event.js')).exportAfterHook(event, options),
);

/** Starts the archive, and Kimi's hooks that keep it current. It changes something only with `yes`. */
export const setup = libraryFunction(
  { name: 'setup', options: takes.SETUP },
  async (options?: SetupOptions): Promise<SetupReport> => (await import('./ops/setup/setup.js')).setup(options),
);

/** Says whether the archive works, and what it lacks. */
export const archiveStatus = libraryFunction(
  { name: 'archiveStatus', options: takes.STATUS },
  async (options?: StatusOptions): Promise<StatusReport> =>
    (await import('./ops/status/status.js')).archiveStatus(options),
);

/** Deletes from Kimi's home the old sessions that the archive is proven to give back. It deletes only with `yes`. */
export const pruneSessions = libraryFunction(
  { name: 'pruneSessions', options: takes.PRUNE },
  async (options: PruneOptions): Promise<PruneReport> => (await import('./ops/prune/prune.js')).pruneSessions(options),
);

/** Removes sessions from a bundle for good, by ID or unique prefix. */
export const forgetSessions = libraryFunction(
  { name: 'forgetSessions' },
  async (bundle: string, ids: readonly string[]): Promise<ForgetReport> =>
    (await import('./ops/forget.js')).forgetSessions(bundle, ids),
);

/** Checks streams, folders of streams and bundles, from any producer. */
export const validatePaths = libraryFunction(
  { name: 'validatePaths', options: takes.RUN, at: 1 },
  async (paths: readonly string[], options?: RunOptions): Promise<ValidationReport> =>
    (await import('./ops/validate/validate.js')).validatePaths(paths, options),
);

/** Compares a bundle with the native files, line by line. */
export const verifyBundle = libraryFunction(
  { name: 'verifyBundle', options: takes.VERIFY },
  async (options: VerifyOptions): Promise<VerifyReport> =>
    (await import('./ops/verify/verify.js')).verifyBundle(options),
);

/** Rebuilds a bundle's sessions under a Kimi home. */
export const restoreBundle = libraryFunction(
  { name: 'restoreBundle', options: takes.RESTORE },
  async (options: RestoreOptions): Promise<RestoreReport> =>
    (await import('./ops/restore/restore.js')).restoreBundle(options),
);

/** Says why Kimi will not open or list a session. It writes only with `fix`. */
export const doctor = libraryFunction(
  { name: 'doctor', options: takes.DOCTOR },
  async (options?: DoctorOptions): Promise<DoctorReport> => (await import('./ops/doctor/doctor.js')).doctor(options),
);

/** One lane's typed records, from a journal, session folder, zip, home, bundle or stream. Nothing is written. */
export const readLane = libraryFunction(
  { name: 'readLane', options: takes.LANE, at: 1 },
  async function* (source: string, options?: LaneOptions): AsyncGenerator<AsrRecord, unknown> {
    return yield* (await import('./catalog/read-lane.js')).readLane(source, options);
  },
);

/** The sessions, newest first. */
export const listSessions = libraryFunction(
  { name: 'listSessions', options: takes.LIST },
  async (options?: ListOptions): Promise<SessionList> => (await import('./query/list.js')).listSessions(options),
);

/** Totals of tokens, with an estimate of their cost. */
export const usageReport = libraryFunction(
  { name: 'usageReport', options: takes.USAGE },
  async (options?: UsageOptions): Promise<UsageReport> => (await import('./query/usage/usage.js')).usageReport(options),
);

/** Usage over time, by window and of the costliest sessions, for `renderUsagePage`. */
export const usageOverview = libraryFunction(
  { name: 'usageOverview', options: takes.OVERVIEW },
  async (options?: OverviewOptions): Promise<UsageOverview> =>
    (await import('./query/usage/overview.js')).usageOverview(options),
);

/** One offline page of charts. */
export const renderUsagePage = libraryFunction(
  { name: 'renderUsagePage', options: takes.LOG_TEXT, at: 1 },
  async (overview: UsageOverview, options?: { timezone?: string }): Promise<string> =>
    (await import('./render/page/usage-page.js')).renderUsagePage(overview, options?.timezone),
);

/** What the tokens of a session, a turn or a period were spent on. */
export const explainTokens = libraryFunction(
  { name: 'explainTokens', options: takes.EXPLAIN },
  async (options?: ExplainOptions): Promise<ExplainReport> =>
    (await import('./query/explain/explain.js')).explainTokens(options),
);

/** Reads and checks a price file for `usageReport`. */
export const readPrices = libraryFunction({ name: 'readPrices' }, async (path: string): Promise<Prices> =>
  (await import('./query/usage/prices.js')).readPrices(path),
);

/** A session's conversation, for `renderTranscript` or a program of your own. */
export const readTranscript = libraryFunction(
  { name: 'readTranscript', options: takes.TRANSCRIPT },
  async (options: TranscriptOptions): Promise<Transcript> =>
    (await import('./query/transcript.js')).readTranscript(options),
);

/** Finds text in every session. */
export const searchSessions = libraryFunction(
  { name: 'searchSessions', options: takes.SEARCH },
  async (options: SearchOptions): Promise<SearchReport> =>
    (await import('./query/search/search.js')).searchSessions(options),
);

/** Each secret's marker and kind, and where and when it was seen. Never a value. */
export const findSecrets = libraryFunction(
  { name: 'findSecrets', options: takes.VIEW },
  async (options?: ViewOptions): Promise<SecretsReport> =>
    (await import('./query/secrets/secrets.js')).findSecrets(options),
);

/** Hides a value from now on, in every output. Only fingerprints of it are kept. */
export const addSecret = libraryFunction(
  { name: 'addSecret', options: takes.RULES, at: 1 },
  async (value: string, options?: RedactOptions): Promise<SecretChange> =>
    (await import('./ops/secrets.js')).addSecret(value, options),
);

/** Forgets the value that a marker stands for, and erases the sealed copy of it, if there is one. */
export const removeSecret = libraryFunction({ name: 'removeSecret' }, async (marker: string): Promise<SecretChange> =>
  (await import('./ops/secrets.js')).removeSecret(marker),
);

/** For each line of a file in a Git work tree, the prompt that wrote it and the session that committed it. */
export const blameFile = libraryFunction(
  { name: 'blameFile', options: takes.BLAME },
  async (options: BlameOptions): Promise<Blame> => (await import('./query/blame/blame.js')).blameFile(options),
);

/** A repository's commits, each with the prompts behind it. */
export const logCommits = libraryFunction(
  { name: 'logCommits', options: takes.LOG },
  async (options?: LogOptions): Promise<CommitLog> => (await import('./query/blame/log.js')).logCommits(options),
);

/** The applied edits of a session or a turn, for `renderPatch`. */
export const readPatch = libraryFunction(
  { name: 'readPatch', options: takes.TRANSCRIPT },
  async (options: PatchOptions): Promise<Patch> => (await import('./query/patch.js')).readPatch(options),
);

/** Writes the Parquet tables. */
export const writeTables = libraryFunction(
  { name: 'writeTables', options: takes.TABLES },
  async (options: TablesOptions): Promise<TablesReport> => (await import('./library/tables.js')).writeTables(options),
);

/** Reads the person's config.toml. No other function does so by itself. */
export const readSettings = libraryFunction({ name: 'readSettings' }, async (file?: string): Promise<Settings> =>
  noteSettingsFile(await (await import('./query/settings.js')).readSettings(file)),
);

/** Prepares a session for Kimi or another agent, and gives the command that continues it. It starts nothing. */
export const resumeSession = libraryFunction(
  { name: 'resumeSession', options: takes.RESUME },
  async (options: ResumeOptions): Promise<ResumeReport> => (await import('./library/resume.js')).resumeSession(options),
);

/** The document, in pieces to be written one after another. */
export const renderTranscript = libraryFunction(
  { name: 'renderTranscript', options: takes.RENDER, at: 1 },
  async (transcript: Transcript, options?: RenderOptions): Promise<Iterable<string>> =>
    transcriptText(transcript, options),
);

/** A patch that `git apply` takes. */
export const renderPatch = libraryFunction({ name: 'renderPatch', options: takes.PATCH_TEXT, at: 1 }, patchText);

/** A log as Markdown, for a pull request. */
export const logMarkdown = libraryFunction({ name: 'logMarkdown', options: takes.LOG_TEXT, at: 1 }, markdownOf);

/** The rows of a usage report as CSV. */
export const usageCsv = libraryFunction({ name: 'usageCsv' }, csvOf);

/** A file's blame as an Agent Trace record. */
export const toAgentTrace = libraryFunction({ name: 'toAgentTrace' }, traceOf);

/** A record as one of the two profiles spells it. */
export const toAsrJson = libraryFunction({ name: 'toAsrJson' }, spellRecord);

/** Whether a fork inherited the record. */
export const isCopy = libraryFunction({ name: 'isCopy' }, isCopied);

export { UsageError, type Diagnostic } from './base/diagnostics.js';
export type {
  AgentTrace,
  AsrRecord,
  Blame,
  BlameOptions,
  CommitLog,
  DoctorOptions,
  DoctorReport,
  ExplainOptions,
  ExplainReport,
  ExportOptions,
  ExportReport,
  ForgetReport,
  LaneOptions,
  ListOptions,
  LogOptions,
  OverviewOptions,
  Patch,
  PatchOptions,
  Prices,
  PruneOptions,
  PruneReport,
  RenderOptions,
  RestoreOptions,
  RestoreReport,
  ResumeOptions,
  ResumeReport,
  SearchOptions,
  SearchReport,
  SecretsReport,
  SessionList,
  Settings,
  SetupOptions,
  SetupReport,
  StatusOptions,
  StatusReport,
  TablesOptions,
  TablesReport,
  Transcript,
  TranscriptOptions,
  UsageOptions,
  UsageReport,
  UsageOverview,
  ValidationReport,
  VerifyOptions,
  VerifyReport,
  ViewOptions,
};
