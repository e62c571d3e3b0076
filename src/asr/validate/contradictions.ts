// Rules for producers that one record can be seen to break. ASR-069 does not list them as errors, so they are warnings.
import { asList, asNumber, asObject, asString, isObject, type JsonObject } from '../../base/json.js';
import type { Findings } from './findings.js';
import { usageFields } from './records.js';

type Warn = (requirement: string, code: string, pointer: string, message: string) => void;

export function checkContradictions(record: JsonObject, line: number, findings: Findings): void {
  const warn: Warn = (requirement, code, pointer, message) =>
    findings.warning(code, line, pointer, message, requirement);
  const { type } = record;
  if (type === 'session' || type === 'session_info') checkRepos(record, warn);
  if (type === 'inference' || type === 'session_info') checkUsage(record, warn);
  if (type === 'approval') checkApproval(record, warn);
}

/** A password, or a user name over HTTP, where it is a token. `ssh://git@host` has neither. */
const CREDENTIALS = /^(?:https?:\/\/[^/@]+|[a-z][a-z\d+.-]*:\/\/[^/@:]*:[^/@]+)@/i;

function checkRepos({ repos }: JsonObject, warn: Warn): void {
  for (const [index, repo] of asList(repos).entries()) {
    if (CREDENTIALS.test(asString(asObject(repo)?.remote) ?? ''))
      warn('ASR-019', 'remote-credentials', `/repos/${index}/remote`, 'the remote holds credentials');
  }
}

function checkUsage(record: JsonObject, warn: Warn): void {
  const usage = asObject(record.usage) ?? {};
  const count = (name: keyof typeof usageFields): number => Math.max(0, asNumber(usage[name]) ?? 0);
  for (const name in usageFields) {
    if ((asNumber(usage[name]) ?? 0) > Number.MAX_SAFE_INTEGER)
      warn('ASR-077', 'unsafe-count', `/usage/${name}`, 'a count this large belongs in _meta, as a string');
  }
  const exceeds = (total: keyof typeof usageFields, parts: number): void => {
    if (typeof usage[total] === 'number' && parts > count(total))
      warn('ASR-036', 'usage-not-inclusive', `/usage/${total}`, 'the total is less than the counts that it includes');
  };
  exceeds('inputTokens', count('cacheReadTokens') + count('cacheWriteTokens'));
  exceeds('outputTokens', count('reasoningTokens'));
}

function checkApproval({ decision, by, scope, person }: JsonObject, warn: Warn): void {
  const unanswered = 'nobody answered a cancelled request, so it has no scope or person';
  if (decision === 'cancelled' && (scope !== undefined || isObject(person)))
    warn('ASR-073', 'cancelled-answered', '/decision', unanswered);
  else if (isObject(person) && typeof by === 'string' && by !== 'user')
    warn('ASR-073', 'person-not-user', '/by', 'a decision that a person gave is by "user"');
}
