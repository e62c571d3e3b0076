// Which is current: a copy of a container, or what the bundle holds. A clock has a say here, and nowhere else.
import type { StoredContainer } from '../../archive/manifest.js';
import { credibleTime } from '../../base/time.js';
import { describe, type Container } from '../../kimi/home/container.js';
import { laneStartsWith } from '../../kimi/home/copies.js';
import { readState } from '../../kimi/home/state-file.js';
import { listedAgents } from '../../kimi/state.js';

/**
 * `leads`: the copy becomes current. `adds`: its state is older, but its journals have all that the bundle's have.
 * `trails`: the bundle's stays current, and whatever only the copy has is kept beside it.
 */
export type Standing = 'leads' | 'adds' | 'trails';

export function standingOf(copy: Container, held: StoredContainer): Standing {
  const state = readState(copy.dir).value;
  if ((describe(copy, state).updatedAt ?? Infinity) >= (credibleTime(held.updatedAt) ?? 0)) return 'leads';
  const present = new Set(copy.lanes.map(({ agentId }) => agentId));
  const shared = held.streams.filter(({ agentId }) => present.has(agentId));
  if (!shared.every(({ agentId, journal }) => laneStartsWith(copy, agentId, () => journal))) return 'trails';
  // A state that knows of an agent which the bundle has never seen cannot be the earlier one.
  const known = new Set(held.streams.map(({ agentId }) => agentId));
  return listedAgents(state).some((agentId) => present.has(agentId) && !known.has(agentId)) ? 'leads' : 'adds';
}
