// What the catalog needs of a format. `readers.ts` has the table of formats.
import type { Attempt } from '../archive/one-version.js';
import type { AsrRecord } from '../asr/model.js';
import type { Diagnostic } from '../base/diagnostics.js';
import type { InputFile } from '../base/input-file.js';
import { percentEncode } from '../base/paths.js';
import type { Sources } from '../kimi/home/sources.js';
import type { Grammar } from '../redact/grammar.js';
import { ruleIdsOf, type Known } from '../redact/known.js';
import type { Redactor } from '../redact/redactor.js';
import type { RecordSink } from '../session/sink.js';
import type { Condition } from '../session/summary.js';
import type { MarkedText } from './marked-text.js';
import type { Listing, Selectable } from './selection.js';
import type { SupersededOption } from './superseded.js';

export interface Reader<Place = unknown> {
  /** Tells the format's structure from people's text, for redaction. */
  grammar: Grammar;
  /** Adds its sessions to those of the readers before it. Where one is there already, `chooseCopy` decides. */
  list(found: Listings, context: ListContext): void;
  /** Parents before children. What is wrong with the session as a whole goes into `diagnostics`. */
  lanes(source: SessionSource<Place>, options: LaneReading, diagnostics: Diagnostic[]): OpenLane[];
  /** Every file of the session in which a secret could stand. The folders that it looks into go into `folders`. */
  files(source: SessionSource<Place>, diagnostics: Diagnostic[], folders?: string[]): SessionFile[];
  /** What a message calls the file that Kimi has at this path of a session's folder. */
  nameOf(source: SessionSource<Place>, path: string): string;
}

/** One copy of a session. It is plain data, so that a worker can be handed one. */
export interface SessionSource<Place = unknown> {
  /** As views show it. Where one ID is several sessions, it is `<ID>@<what tells them apart>`. */
  id: string;
  nativeId: string;
  /** The program whose session it is, as ASR names it. */
  agentName: string;
  installation?: string;
  lanes: LaneFile[];
  condition: Condition;
  /** Where the lines are that a repair cut, by agent, if it is not in this copy. */
  backups?: Record<string, string>;
  /** A home that is read has the session too, though this copy is a bundle's. */
  isAlsoInHome?: boolean;
  /** Its row in the table of readers. */
  format: string;
  /** Whatever else that reader needs to find its files. */
  place: Place;
  /** The folder that its files lie in. */
  dir: string;
  /** The zip that `dir` was unpacked from. It is unpacked anew each time, so nothing of it is cached. */
  zip?: string;
  /** The home, bundle or folder that holds it, and the name that tells it from the other copies there. */
  origin: string;
  key: string;
  /** All that its records depend on besides its files. */
  context: string;
  /** The redaction rules that its text has passed, and the markers of the values that they found. */
  redacted?: { rules: readonly string[]; markers?: readonly string[]; isBeforeKeys?: boolean };
}

export type RowPlace = Pick<SessionSource, 'dir' | 'origin' | 'key' | 'context'>;

export interface LaneFile {
  agentId: string;
  size: number;
  path: string;
}

export interface Listings {
  /** By the ID that a view shows. */
  sessions: Map<string, Listing<Candidate>>;
  /** Every copy that was met, whether or not it counts. Any of them can give a secret away. */
  copies: SessionSource[];
  /** Each lists files that belong to no session, and may hold a secret all the same. */
  looseFiles: (() => string[])[];
}

/** The copy of a session that counts, before any of its lanes is read. */
export interface Candidate<Place = unknown> extends Selectable {
  source: SessionSource<Place>;
  /** Holds the files to their digests, where there are any, and gives the source to read. */
  check?(): SessionSource<Place>;
}

export interface ListContext {
  sources: Sources;
  /** What was found of this reader's format. */
  paths: string[];
  options: SupersededOption & { homeInstallation?: string; cache?: boolean };
  attempt: Attempt;
  diagnostics: Diagnostic[];
  /** Runs when the question is answered. */
  onClose(action: () => void): void;
}

export interface LaneReading {
  /** Without one, the text is as it is stored. */
  redactor?: Redactor;
  /** Only what a summary counts is needed, and whoever keeps any text of a message must redact it. */
  skim?: boolean;
  /** One lane is read by itself, for a program: it needs its link to its parent, and its native lines parsed. */
  standalone?: boolean;
  installation?: string;
}

/** A sink that can be saved at a checkpoint, so that a later reading of a growing lane goes on from there. */
export interface Saving<Saved, Sink> {
  save(sink: Sink): Saved;
  reopen(saved: Saved): Sink;
}

export interface OpenLane {
  agentId: string;
  /** To name in a message. */
  path: string;
  /** Every record once and for good, which may take two readings of the file. */
  records(): Iterable<AsrRecord>;
  /** A quicker way, if there is one, which may drop a sink and start again with a new one. */
  fill?<Sink extends RecordSink, Saved>(open: () => Sink, saving?: Saving<Saved, Sink>): Sink | undefined;
  /** How many bytes follow the last whole line of its journal. */
  uncommittedBytes?(): number;
}

export interface SessionFile {
  /** Relative to the session's folder, as Kimi has it. */
  path: string;
  /** Where it is on the disk. */
  file: string;
  /** For a journal. */
  agentId?: string;
  /** It is an earlier version of the file. */
  superseded?: boolean;
  /** The digest that a bundle records of the file that this one was made from. */
  madeFrom?: string;
  /** Throws if the file fails its digest. */
  check?(): void;
  /** Its parts that have a marker once they are redacted. */
  marked(redactor: Redactor): Iterable<MarkedText>;
  /** For a journal that only grows: the same, from a line's offset on. */
  markedFrom?(redactor: Redactor, journal: InputFile, offset: number): Iterable<MarkedText>;
}

/** Makes a name fit for a reference, which these signs divide. */
export const referable = (name: string): string => name.replace(/[/#%]/g, percentEncode);

/** Text that has passed all the rules has nothing more to give away. */
export function needsScan({ patterns }: Known): (source: SessionSource) => boolean {
  const rules = ruleIdsOf(patterns);
  return ({ redacted }) => !redacted || rules.some((rule) => !redacted.rules.includes(rule));
}
