// A session's lane summaries taken together, and what is amiss with it.
import { join } from 'node:path';
import { diagnostic, plural, type Diagnostic } from '../base/diagnostics.js';
import { repairedLanes, repairWarning } from '../kimi/home/backup.js';
import { backupPath, journalPath, mainFirst } from '../kimi/home/container.js';
import { STATE_FILE } from '../kimi/home/state-file.js';
import { MAIN } from '../kimi/state.js';
import { lanesOf, type SessionSource } from './shelf.js';
import type { LaneSummary } from './summary.js';

export interface SessionSummary {
  id: string;
  /** `main` first. */
  lanes: LaneSummary[];
  /** Lanes that could not be read. */
  unreadable: number;
  /** Agents that are known of, but have no lane. */
  missing: string[];
  /** Earlier streams that the bundle keeps. */
  superseded: number;
  /** The agents from whose journal Kimi's repair cut lines. */
  repaired: string[];
  /** Streams that fail their digest. */
  damagedStreams: number;
}

export function sessionOf(source: SessionSource, lanes: LaneSummary[]): SessionSummary {
  const present = new Set(lanesOf(source).map(({ agentId }) => agentId));
  const known = new Set(lanes.flatMap(({ parentId = MAIN, listedAgents = [] }) => [parentId, ...listedAgents]));
  return {
    id: source.id,
    lanes: mainFirst(lanes),
    unreadable: present.size - lanes.length,
    missing: [...known].filter((agentId) => !present.has(agentId)),
    superseded: source.stored?.container.superseded.length ?? 0,
    repaired: source.live
      ? repairedLanes(source.live)
      : [...new Set(source.stored.container.superseded.flatMap(({ agentId, backup }) => (backup ? agentId : [])))],
    damagedStreams: source.stored?.damagedStreams ?? 0,
  };
}

/** Names where a session is damaged. Views show what is left, so these are warnings. */
export function damageOf(source: SessionSource, { lanes, missing, repaired }: SessionSummary): Diagnostic[] {
  const where = (path: string): string =>
    source.live ? join(source.live.zip ?? source.live.dir, path) : `${source.stored.bundle} (${source.id}/${path})`;
  const found = missing.map((agentId) => diagnostic('journal-missing', where(journalPath(agentId)), 'is missing'));
  for (const agentId of repaired) found.push(repairWarning(where(backupPath(agentId)), !source.live));
  for (const { agentId, gaps, newerProtocol } of lanes) {
    const journal = (): string => where(journalPath(agentId));
    const others = gaps.length > 1 ? `, nor can ${plural(gaps.length - 1, 'other')}` : '';
    if (gaps.length > 0) found.push(diagnostic('damage', journal(), `this line cannot be read${others}`, gaps[0]));
    if (newerProtocol)
      found.push(
        diagnostic('newer-protocol', journal(), 'demands a newer protocol, and is not interpreted; update kimi-asr'),
      );
  }
  if (lanes.some(({ hasState }) => !hasState))
    found.push(
      diagnostic('damage', where(STATE_FILE), 'is missing or not valid JSON, so the title and links are unknown'),
    );
  return found;
}
