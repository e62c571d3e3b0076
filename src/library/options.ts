// The options that each library function takes. The compiler checks that a table has every key of its type.
import type { RunOptions } from '../base/pool.js';
import type { ViewOptions } from '../catalog/catalog.js';
import type { LaneOptions } from '../catalog/read-lane.js';
import type { SelectionOptions } from '../catalog/selection.js';
import type { DoctorOptions } from '../ops/doctor/doctor.js';
import type { ExportOptions } from '../ops/export/export.js';
import type { PruneOptions } from '../ops/prune/prune.js';
import type { RestoreOptions } from '../ops/restore/restore.js';
import type { ResumeOptions } from '../ops/resume/request.js';
import type { SetupOptions } from '../ops/setup/setup.js';
import type { StatusLineOptions } from '../ops/status-line/status-line.js';
import type { StatusOptions } from '../ops/status/status.js';
import type { VerifyOptions } from '../ops/verify/verify.js';
import type { BlameOptions } from '../query/blame/blame.js';
import type { LogOptions } from '../query/blame/log.js';
import type { ExplainOptions } from '../query/explain/explain.js';
import type { ListOptions } from '../query/list.js';
import type { SearchOptions } from '../query/search/search.js';
import type { Settings } from '../query/settings.js';
import type { TablesOptions } from '../query/tables/partitions.js';
import type { TranscriptOptions } from '../query/transcript.js';
import type { OverviewOptions } from '../query/usage/overview.js';
import type { UsageOptions } from '../query/usage/usage.js';
import type { RedactOptions } from '../redact/known.js';
import type { RenderOptions } from '../render/transcript/index.js';

/** What a value must be. The function itself checks one of the kind `other`. */
export type Kind = 'text' | 'required text' | 'list' | 'boolean' | 'other';
export type OptionTable<Options = object> = Record<keyof Options, Kind> & Partial<Record<string, Kind>>;

/** Every function takes these too, so that a program can pass on the result of `readSettings`. */
export const SETTINGS: OptionTable<Omit<Settings, 'file' | 'diagnostics'>> = {
  sources: 'list',
  archive: 'text',
  installation: 'text',
  redact: 'list',
  notSecret: 'list',
  exclude: 'list',
  prices: 'other',
  resetAt: 'text',
  weeklyResetAt: 'text',
  map: 'other',
};

export const RUN: OptionTable<RunOptions> = { jobs: 'other', signal: 'other' };

const SELECTION: OptionTable<SelectionOptions> = {
  sessions: 'list',
  project: 'text',
  since: 'text',
  until: 'text',
  timezone: 'text',
};

export const VIEW: OptionTable<ViewOptions & { cache: boolean }> = {
  ...SELECTION,
  ...RUN,
  from: 'list',
  redact: 'list',
  notSecret: 'list',
  superseded: 'other',
  homeInstallation: 'text',
  cache: 'boolean',
};

export const LIST: OptionTable<ListOptions> = {
  ...VIEW,
  all: 'boolean',
  limit: 'other',
  sort: 'text',
  sizes: 'boolean',
  resumeHere: 'boolean',
};

const SPENDING = {
  ...VIEW,
  limit: 'other',
  prices: 'other',
  models: 'list',
  resetAt: 'text',
  weeklyResetAt: 'text',
} as const;

export const USAGE: OptionTable<UsageOptions> = { ...SPENDING, by: 'other', sort: 'text' };

export const OVERVIEW: OptionTable<OverviewOptions> = { ...SPENDING, output: 'text' };

export const EXPLAIN: OptionTable<ExplainOptions> = { ...VIEW, ref: 'text', models: 'list' };

export const TRANSCRIPT: OptionTable<TranscriptOptions> = {
  ...VIEW,
  ref: 'required text',
  near: 'text',
  injected: 'boolean',
  resumeHere: 'boolean',
  output: 'text',
};

export const SEARCH: OptionTable<SearchOptions> = {
  ...VIEW,
  text: 'text',
  words: 'list',
  regex: 'boolean',
  ignoreCase: 'boolean',
  kinds: 'list',
  file: 'text',
  sort: 'text',
  limit: 'other',
  excludeSessions: 'list',
};

export const BLAME: OptionTable<BlameOptions> = {
  ...VIEW,
  file: 'required text',
  revision: 'text',
  lines: 'other',
  ranges: 'list',
  map: 'other',
};

export const LOG: OptionTable<LogOptions> = {
  ...VIEW,
  directory: 'text',
  range: 'other',
  paths: 'list',
  limit: 'other',
  map: 'other',
};

export const TABLES: OptionTable<TablesOptions> = { ...VIEW, output: 'required text', installation: 'text' };

export const RESUME: OptionTable<ResumeOptions> = {
  ...VIEW,
  ref: 'required text',
  near: 'text',
  agent: 'text',
  output: 'text',
  maxTokens: 'other',
  map: 'other',
};

export const EXPORT: OptionTable<ExportOptions> = {
  ...SELECTION,
  ...RUN,
  sources: 'list',
  output: 'required text',
  profile: 'text',
  installation: 'text',
  verbatim: 'boolean',
  compress: 'boolean',
  redact: 'list',
  notSecret: 'list',
  exclude: 'list',
  unassigned: 'text',
  recall: 'boolean',
  cache: 'boolean',
  wait: 'other',
  onProgress: 'other',
};

export const VERIFY: OptionTable<VerifyOptions> = {
  ...SELECTION,
  ...RUN,
  bundle: 'required text',
  sources: 'list',
  strict: 'boolean',
  installation: 'text',
  exclude: 'list',
  redact: 'list',
  notSecret: 'list',
};

export const RESTORE: OptionTable<RestoreOptions> = {
  ...SELECTION,
  bundle: 'required text',
  output: 'required text',
  force: 'boolean',
  superseded: 'other',
  map: 'other',
  redact: 'list',
  notSecret: 'list',
  signal: 'other',
};

export const DOCTOR: OptionTable<DoctorOptions> = {
  ...SELECTION,
  sources: 'list',
  fix: 'boolean',
  map: 'other',
  redact: 'list',
  notSecret: 'list',
  signal: 'other',
};

export const LANE: OptionTable<LaneOptions> = {
  session: 'text',
  agent: 'text',
  installation: 'text',
  verbatim: 'boolean',
  onDiagnostic: 'other',
  redact: 'list',
  notSecret: 'list',
  signal: 'other',
};

export const RULES: OptionTable<RedactOptions> = { redact: 'list', notSecret: 'list' };

export const RENDER: OptionTable<RenderOptions> = {
  format: 'text',
  timezone: 'text',
  color: 'boolean',
  maxLines: 'other',
};

export const PATCH_TEXT: OptionTable = { forTerminal: 'boolean' };

export const LOG_TEXT: OptionTable = { timezone: 'text' };

export const SETUP: OptionTable<SetupOptions> = {
  ...RUN,
  archive: 'text',
  verbatim: 'boolean',
  yes: 'boolean',
  remove: 'boolean',
  statusLine: 'boolean',
  replace: 'boolean',
  onProgress: 'other',
};
export const STATUS: OptionTable<StatusOptions> = {
  ...RULES,
  archive: 'text',
  sources: 'list',
  installation: 'text',
  exclude: 'list',
};
export const STATUS_LINE: OptionTable<StatusLineOptions> = { ...SETTINGS, input: 'required text', config: 'boolean' };
export const PRUNE: OptionTable<PruneOptions> = {
  ...RULES,
  olderThan: 'required text',
  bundle: 'required text',
  sources: 'list',
  installation: 'text',
  exclude: 'list',
  yes: 'boolean',
  acceptRedacted: 'boolean',
  signal: 'other',
};
