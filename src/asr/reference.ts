import { tryParse } from '../base/json.js';
import { percentEncode } from '../base/paths.js';
import { KIMI, KIMI_ALIAS } from './model.js';

export const isKimi = (agentName: unknown): boolean => agentName === KIMI || agentName === KIMI_ALIAS;

export const namespaceOf = (containerId: string, installation?: string): string =>
  installation === undefined ? containerId : JSON.stringify([installation, containerId]);

/** Whether a namespace is the container's ID, alone or nested under an installation. */
export function namesContainer(namespace: string, containerId: string): boolean {
  const nested = tryParse(namespace);
  const installation = Array.isArray(nested) ? nested[0] : undefined;
  return (
    namespace === containerId ||
    (typeof installation === 'string' && namespace === namespaceOf(containerId, installation))
  );
}

const encode = (component: string): string => component.replace(/[%:# \p{Cc}]/gu, percentEncode);

/** ASR-011. */
export const sessionRef = (namespace: string, agentId: string): string =>
  `${KIMI}:${encode(namespace)}:${encode(agentId)}`;

export function parseSessionRef(reference: string): { namespace: string; agentId: string } | undefined {
  const [agent, namespace, agentId, extra] = reference.split(':');
  if (!isKimi(agent) || !namespace || !agentId || extra !== undefined) return undefined;
  try {
    return { namespace: decodeURIComponent(namespace), agentId: decodeURIComponent(agentId) };
  } catch {
    return undefined;
  }
}
