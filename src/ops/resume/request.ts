// What `resume` is asked and what it answers, whichever agent goes on with the session.
import { MAIN } from '../../asr/reference.js';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import type { PathMap } from '../../base/path-map.js';
import type { Invocation } from '../../base/shell-words.js';
import type { ViewOptions } from '../../catalog/catalog.js';
import type { Agent } from '../../query/choices.js';
import { splitRef } from '../../query/transcript.js';
import type { Left } from '../../session/left.js';

export interface ResumeOptions extends ViewOptions {
  /** A session's ID or a unique prefix of it. `last` stands for the top row of `list`. */
  ref: string;
  /** `kimi` by default. */
  agent?: Agent;
  /** For another agent: the file to write, or a folder for it. By default it goes where that agent looks. */
  output?: string;
  /** For another agent: about how many tokens the history may take. */
  maxTokens?: number;
  /** Where projects are now. For Kimi, the session is moved there. */
  map?: PathMap;
}

export interface ResumeReport extends Invocation {
  agent: Agent;
  /** The session that was asked for. */
  id: string;
  /** What the agent goes on from: the file that was written, or Kimi's own journal. */
  file: string;
  /** What could not be carried, by kind. */
  left: Left;
  /** For another agent: an estimate of the history's size. */
  tokens?: number;
  /** For Kimi: the archive, zip or folder from which the session was put into the home. */
  restoredFrom?: string;
  /** For Kimi: the project that the session was moved away from. */
  movedFrom?: string;
  diagnostics: Diagnostic[];
}

/** A hit of `search` names a record, and may be pasted as it is. */
export function sessionOf(ref: string): { session: string; notices: Diagnostic[] } {
  const { session, agentId = MAIN, recordId } = splitRef(ref);
  const namesPart = agentId !== MAIN || recordId !== undefined;
  const message = 'names a part of a session; the whole session is resumed, from its end';
  return { session, notices: namesPart ? [diagnostic('whole-session', ref, message)] : [] };
}
