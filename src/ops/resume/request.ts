// What `resume` is asked and what it answers, whichever agent goes on with the session.
import type { Diagnostic } from '../../base/diagnostics.js';
import type { PathMap } from '../../base/path-map.js';
import type { Invocation } from '../../base/shell-words.js';
import type { ViewOptions } from '../../catalog/catalog.js';
import type { Agent } from '../../query/choices.js';
import type { NearOption } from '../../query/reference.js';
import type { Left } from '../../session/left.js';

export interface ResumeOptions extends ViewOptions, NearOption {
  /** A session's ID or title, or a unique part of either. `last` stands for the latest session that has a turn. */
  ref: string;
  /** The default is `kimi`. */
  agent?: Agent;
  /** Names the file to write for another agent, or a folder for it. By default it goes where that agent looks. */
  output?: string;
  /** The history of a new session may take about this many tokens. */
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
  /** Estimates the size of the history that a new session is given. */
  tokens?: number;
  /** Names the archive, zip or folder from which the session was put into Kimi's home. */
  restoredFrom?: string;
  /** Names the project that the session was moved away from in Kimi's home. */
  movedFrom?: string;
  diagnostics: Diagnostic[];
}

/** A session that has just been written. */
export interface NewSession extends Omit<Invocation, 'cwd'> {
  id: string;
  file: string;
  diagnostics: Diagnostic[];
}
