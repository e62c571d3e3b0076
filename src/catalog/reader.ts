// What the catalog needs of a format. `readers.ts` has the table of formats.
import type { Attempt } from '../archive/one-version.js';
import type { AsrRecord, SeenFile } from '../asr/model.js';
import type { Diagnostic } from '../base/diagnostics.js';
import { percentEncode } from '../base/paths.js';
import type { Sources } from '../kimi/home/sources.js';
import type { Redactor } from '../redact/redactor.js';
import type { RecordSink } from '../session/sink.js';
import type { Condition } from '../session/summary.js';
import type { LaneCheckpoints } from './lane-checkpoints.js';
import type { Part } from './passage.js';
import type { Listing, Selectable } from './selection.js';
import type { SupersededOption } from './superseded.js';

export interface LaneFile {
  agentId: string;
  size: number;
  path: string;
}

/** One copy of a session. Plain data, so that a worker can be handed one. */
export interface SessionSource<Place = unknown> {
  /** As views show it. Where one ID is several sessions, it is `<ID>@<what tells them apart>`. */
  id: string;
  nativeId: string;
  /** The program whose session it is, as ASR names it. */
  agentName: string;
  installation?: string;
  lanes: LaneFile[];
  /** Its row in the table of readers. */
  format: string;
  /** Whatever else that reader needs to find its files. */
  place: Place;
  /** What other copies keep of the session and this one has lost. It is not shown, but its secrets and damage count. */
  remnants?: SessionSource[];
}

/** The copy of a session that counts, before any of its lanes is read. */
export interface Candidate<Place = unknown> extends Selectable {
  source: SessionSource<Place>;
  /** Holds the files to their digests, where there are any, and gives the source to read. */
  check?(): SessionSource<Place>;
}

/** By the ID that a view shows. */
export type Listings = Map<string, Listing<Candidate>>;

export interface FindContext {
  sources: Sources;
  /** What was found of this reader's format. */
  paths: string[];
  options: SupersededOption & { homeInstallation?: string; cache?: boolean };
  attempt: Attempt;
  diagnostics: Diagnostic[];
  /** Runs when the question is answered. */
  onClose(action: () => void): void;
}

export interface OpenOptions {
  /** Without one, the text is as it is stored. */
  redactor?: Redactor;
  /** Only what a summary counts is needed. */
  skim?: boolean;
  /** One lane is read by itself, for a program: it needs its link to its parent, and its native lines parsed. */
  standalone?: boolean;
  installation?: string;
}

/** For a reader that can go on where an earlier reading stopped. */
export interface Resumption<Saved, Sink> {
  checkpoints: LaneCheckpoints;
  save(sink: Sink): Saved;
  /** Nothing if what was saved no longer serves. */
  reopen(saved: Saved): Sink | undefined;
}

export interface OpenLane {
  agentId: string;
  /** To name in a message. */
  path: string;
  /** Every record once and for good, which may take two readings of the file. */
  records(): Iterable<AsrRecord>;
  /** A quicker way, which may drop a sink and start again with a new one. */
  fill?<Sink extends RecordSink, Saved>(open: () => Sink, resumption?: Resumption<Saved, Sink>): Sink;
}

export interface SavedOutput {
  /** Within the session, as a result's note names it. */
  path: string;
  file: string;
  /** Throws if the file fails its digest. */
  check?(): void;
}

export interface Reader<Place = unknown> {
  /** Adds its sessions to those of the readers before it. Where one is there already, it decides which copy counts. */
  list(sessions: Listings, context: FindContext): void;
  /** Parents before children. What is wrong with the session as a whole goes into `diagnostics`. */
  open(source: SessionSource<Place>, options: OpenOptions, diagnostics: Diagnostic[]): OpenLane[];
  conditionOf(source: SessionSource<Place>): Condition;
  /** How many bytes follow the last whole line of a lane's journal. */
  uncommittedBytes?(source: SessionSource<Place>, agentId: string): number | undefined;
  savedOutputs?(source: SessionSource<Place>): SavedOutput[];
  /** The copy that the session keeps of a file, if it still has that one. A bundle's is as it was redacted. */
  readCopy?(source: SessionSource<Place>, file: SeenFile): Buffer | undefined;
  /** A lane's file, the backup of it, or the session's state, as a message names it. */
  nameOf(source: SessionSource<Place>, file: 'lane' | 'backup' | 'state', agentId: string): string;
  /** Gives messages the names under which the person knows the files. */
  relabel?(source: SessionSource<Place>, diagnostics: Diagnostic[]): Diagnostic[];
  /** Changes with all that a lane's summary depends on besides its own file. Nothing if that cannot be told. */
  contextStamp(source: SessionSource<Place>): string | undefined;

  /** The built-in rules and the person's own, for this format. */
  redactor(patterns?: readonly string[]): Redactor;
  /** Whether the stored text has passed all of these rules already. */
  isRedacted(source: SessionSource<Place>, rules: Redactor): boolean;
  /** All in which a secret of the session could stand. */
  filesOf(source: SessionSource<Place>): string[];
  /** The same, ready to be searched for secrets. */
  partsOf(source: SessionSource<Place>, diagnostics: Diagnostic[]): Part[];
}

export const withRemnants = (source: SessionSource): SessionSource[] => [source, ...(source.remnants ?? [])];

/** Makes a name fit for a reference, which these signs divide. */
export const referable = (name: string): string => name.replace(/[/#%]/g, percentEncode);
