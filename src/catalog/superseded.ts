// A container as it was before Kimi rewrote or cut its journals.
import { originalOf, streamsOf, type StoredContainer } from '../archive/manifest.js';
import { uniqueBy } from '../base/collections.js';
import { UsageError } from '../base/diagnostics.js';
import { journalPath } from '../kimi/home/container.js';

export interface SupersededOption {
  /** Read only a bundle's sessions that have superseded streams, with each lane this many versions back. */
  superseded?: number;
}

/** With no `steps`, the containers as they are. */
export function earlierVersions(containers: StoredContainer[], steps: number | undefined): StoredContainer[] {
  if (steps === undefined) return containers;
  if (!Number.isInteger(steps) || steps < 1) throw new UsageError('--superseded must be a whole number from 1');
  return containers
    .filter(({ superseded }) => superseded.length > 0)
    .map((container) => earlierVersion(container, steps));
}

/** A lane with fewer versions gives its oldest. */
function earlierVersion(container: StoredContainer, steps: number): StoredContainer {
  const streams = uniqueBy(streamsOf(container), ({ agentId }) => agentId).map(
    (lane) => container.superseded.filter(({ agentId }) => agentId === lane.agentId).slice(-steps)[0] ?? lane,
  );
  const earlier = streams.filter((stream) => !container.streams.includes(stream));
  // A verbatim bundle holds a journal as a file where its lines cannot rebuild it.
  const rawJournals = earlier.flatMap(({ agentId, journal, uncommittedBytes }) =>
    container.supersededFiles.filter(
      (file) => file.path === journalPath(agentId) && originalOf(file).size === journal.size + uncommittedBytes,
    ),
  );
  const replaced = new Set<string | undefined>(earlier.map(({ agentId }) => journalPath(agentId)));
  // The earlier streams' tails then stand in for the state.
  const state = container.state?.sound ? container.state : undefined;
  if (!state) replaced.add(container.state?.path);
  return {
    ...container,
    streams,
    // What is read now is no longer cut off.
    superseded: container.superseded.map((stream) =>
      streams.includes(stream) ? { ...stream, backup: undefined } : stream,
    ),
    state,
    files: [...container.files.filter(({ path }) => !replaced.has(path)), ...rawJournals],
    // Its other files are the latest, so the whole never existed in this form.
    fingerprint: undefined,
  };
}
