import { sortedBy } from '../base/collections.js';
import { asList, tryParse } from '../base/json.js';
import { percentEncode } from '../base/paths.js';
import { PRODUCER } from '../base/version.js';
import { KIMI, KIMI_ALIAS, type Session } from './model.js';

/** The agent ID of the lane that a session starts in. */
export const MAIN = 'main';

export const mainFirst = <Lane extends { agentId: string }>(lanes: readonly Lane[]): Lane[] =>
  sortedBy(lanes, ({ agentId }) => (agentId === MAIN ? '' : agentId));

export const isKimi = (agentName: unknown): boolean => agentName === KIMI || agentName === KIMI_ALIAS;

/** Kimi Code goes by two names. */
export const agentNameOf = (name: string): string => (isKimi(name) ? KIMI : name);

export const namespaceOf = (containerId: string, installation?: string): string =>
  installation === undefined ? containerId : JSON.stringify([installation, containerId]);

/** The reverse of `namespaceOf`. */
export function parseNamespace(namespace: string): { containerId: string; installation?: string } {
  const [installation, containerId] = asList(tryParse(namespace));
  const isNested =
    typeof installation === 'string' &&
    typeof containerId === 'string' &&
    namespace === namespaceOf(containerId, installation);
  return isNested ? { containerId, installation } : { containerId: namespace };
}

/** Whether a namespace is the container's ID, alone or nested under an installation. */
export const namesContainer = (namespace: string, containerId: string): boolean =>
  namespace === containerId || parseNamespace(namespace).containerId === containerId;

const encode = (component: string): string => component.replace(/[%:# \p{Cc}]/gu, percentEncode);

/** What tells one stream's session from every other. */
export interface Identity {
  agent: { name: string };
  namespace?: string;
  sessionId: string;
}

/** Spells a reference to a session as ASR-011 demands. */
export const referenceTo = ({ agent, namespace, sessionId }: Identity): string =>
  [agentNameOf(agent.name), ...(namespace === undefined ? [] : [encode(namespace)]), encode(sessionId)].join(':');

export const sessionRef = (namespace: string, agentId: string): string =>
  referenceTo({ agent: { name: KIMI }, namespace, sessionId: agentId });

export function parseReference(reference: string): Identity | undefined {
  const [name, ...parts] = reference.split(':');
  if (!name || parts.length === 0 || parts.length > 2 || parts.includes('')) return undefined;
  try {
    const [sessionId = '', namespace] = parts.map(decodeURIComponent).reverse();
    return { agent: { name }, namespace, sessionId };
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    return undefined;
  }
}

/** One spelling for all references to a session. */
export function normalReference(reference: string): string {
  const identity = parseReference(reference);
  return identity ? referenceTo(identity) : reference;
}

/** Takes apart a reference to one of Kimi's lanes. Any other reference gives nothing. */
export function parseSessionRef(reference: string): { namespace: string; agentId: string } | undefined {
  const { agent, namespace, sessionId = '' } = parseReference(reference) ?? {};
  return isKimi(agent?.name) && namespace !== undefined ? { namespace, agentId: sessionId } : undefined;
}

/** Whether a stream is another program's. */
export const isForeign = (header: Session): boolean => header.producer.name !== PRODUCER;
