import { isKimi, MAIN } from '../../asr/reference.js';
import { compare } from '../../base/collections.js';
import type { Finding } from './hit.js';

/** A copy is shown only when its original is not. A session fork keeps times; an agent fork stays in its session. */
export function withoutCopies(sessions: { id: string; findings: Finding[]; isFork: boolean }[]): Finding[] {
  const all = sessions
    .toSorted((a, b) => Number(a.isFork) - Number(b.isFork) || compare(a.id, b.id))
    .flatMap(({ findings, isFork }) => findings.map((finding) => ({ ...finding, finding, isFork })));
  const [firstSession, firstLane] = [new Map<string, string>(), new Map<string, string>()];
  const inOrder = all.toSorted(
    (a, b) =>
      Number(a.hit.inherited) - Number(b.hit.inherited) ||
      Number(b.hit.agentId === MAIN) - Number(a.hit.agentId === MAIN),
  );

  // Another producer's copy need not keep the time, nor stay with the same agent.
  const originals = new Set(all.flatMap(({ hit, digest }) => (hit.inherited ? [] : [`${hit.agentName}\n${digest}`])));

  return inOrder.flatMap(({ hit, digest, finding, isFork }) => {
    if (hit.inherited && !isKimi(hit.agentName) && originals.has(`${hit.agentName}\n${digest}`)) return [];
    const [acrossSessions, acrossLanes] = [`${hit.agentId}\n${hit.ts}\n${digest}`, `${hit.sessionId}\n${digest}`];
    if (!firstSession.has(acrossSessions)) firstSession.set(acrossSessions, hit.sessionId);
    if (!firstLane.has(acrossLanes)) firstLane.set(acrossLanes, hit.agentId);
    // Old forks mark no copies, but the same text at the same instant is one.
    const forked = (hit.inherited || (isFork && hit.ts !== null)) && firstSession.get(acrossSessions) !== hit.sessionId;
    return forked || (hit.inherited && firstLane.get(acrossLanes) !== hit.agentId) ? [] : [finding];
  });
}
