import type { Status } from '../../session/status.js';
import type { HitKind } from '../choices.js';

/** `possible` is a shell command that names the file. Of an `unconfirmed-edit`, no result says what became of it. */
export type FileUse = 'read' | 'failed-read' | 'applied-edit' | 'failed-edit' | 'unconfirmed-edit' | 'possible';

export interface Hit {
  /** `<session>/<agent>#<record>`, which `show` accepts. That of a title names no record. */
  ref: string;
  sessionId: string;
  /** The program whose session it is, as ASR names it. */
  agentName: string;
  agentId: string;
  recordId: string;
  ts: string | null;
  kind: HitKind;
  /** The tool, for its input or output. */
  tool: string | null;
  /** One line around a match. */
  snippet: string;
  /** Where that match lies in the snippet. */
  match: { start: number; end: number };
  /** The number of matches in this text. */
  matches: number;
  /** Copied from a session that was not searched. */
  inherited: boolean;
  /** The reference of its turn, and what became of that turn. */
  turn: string | null;
  turnStatus: Status | null;
  /** In a search for a file alone: what was done with it. */
  use?: FileUse;
  /** The match is only in this file of the session, where Kimi saved an output that was too long for the model. */
  savedIn?: string;
}

/** A hit, and what is needed to rank it and to know a copy of it. */
export interface Finding {
  hit: Hit;
  /** Of the whole text. */
  digest: string;
  length: number;
  /** The matches of each term. */
  counts: number[];
  /** A command printed it from another session. */
  isQuoted?: boolean;
}

/** A message that was never delivered is in no turn, and stands for itself. */
export const turnKey = ({ hit }: Finding): string => hit.turn ?? hit.ref;

/** How many turns have each term, of those in the lanes that have a hit. */
export interface Spread {
  turns: number;
  withTerm: number[];
}
