// The shapes of ASR 0.1's single values: IDs, references, times, paths and digests.
import { isAbsolutePath } from '../../base/recorded-path.js';
import { integer, matches, must, notEmpty, rule, text, type Shape } from './shape.js';

/** The short names of ASR's agent list. */
const AGENTS = new Set(
  `amp antigravity astrbot auggie claude-code cline codebuddy codex continue copilot-cli crush cursor deepagents
  deepseek-harness devin droid firebender forgecode fx gemini-cli goose grok-build hermes junie kilo kimi-code kiro lingma
  mimocode mistral-vibe mux nanoclaw openclaw opencode openhands pi qoder qwen-code roo-code rovodev shelley t3-code tabnine
  warp xum zed`.split(/\s+/),
);

export const isReverseDns = (name: string): boolean =>
  /^(?![-.])(?!.*(?:\.[-.]|-\.))[A-Za-z\d-]+(?:\.[A-Za-z\d-]+)+(?<!-)$/.test(name);

export function isVendorName(name: string): boolean {
  const slash = name.indexOf('/');
  return slash > 0 && isReverseDns(name.slice(0, slash)) && /^[^/\s]+$/.test(name.slice(slash + 1));
}

const isAgentName = (name: string): boolean => AGENTS.has(name) || isReverseDns(name);
const hasControl = (value: string): boolean => /\p{Cc}/u.test(value);
const isTooLong = (id: string): boolean => id.length > 256 && (id.length > 512 || Array.from(id).length > 256);

/** A component of a reference, decoded; nothing if it is empty or wrongly encoded. */
function component(encoded: string): string | undefined {
  if (encoded === '' || /[:# \p{Cc}]|%(?![\dA-F]{2})/u.test(encoded)) return undefined;
  try {
    return decodeURIComponent(encoded);
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    return undefined;
  }
}

function isSessionRef(reference: string): boolean {
  const [agent = '', ...parts] = reference.split(':');
  return (
    isAgentName(agent) && parts.length > 0 && parts.length <= 2 && parts.every((part) => component(part) !== undefined)
  );
}

function isRecordRef(reference: string): boolean {
  const hash = reference.indexOf('#');
  if (hash < 0) return isSessionRef(reference);
  const id = component(reference.slice(hash + 1));
  return isSessionRef(reference.slice(0, hash)) && id !== undefined && !hasControl(id) && !isTooLong(id);
}

const DATE_TIME =
  /^(\d{4})-(\d\d)-(\d\d)[Tt ]([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:\.\d+)?(?:[Zz]|([+-])([01]\d|2[0-3]):([0-5]\d))$/;

function isDateTime(value: string): boolean {
  const match = DATE_TIME.exec(value);
  if (!match) return false;
  const at = (index: number): number => Number(match[index] ?? 0);
  const [year, month, day] = [at(1), at(2), at(3)];
  const leap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const days = [31, leap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1] ?? 0;
  if (day < 1 || day > days) return false;
  // A leap second ends a UTC day.
  const utcMinute = at(4) * 60 + at(5) - (match[7] === '-' ? -1 : 1) * (at(8) * 60 + at(9));
  return at(6) < 60 || (utcMinute + 1440) % 1440 === 1439;
}

export const recordId = rule(
  'ASR-007',
  text(
    notEmpty,
    must('maxLength', (id) => !isTooLong(id), 'must be at most 256 characters long'),
    matches(/^\P{Cc}+$/u, 'text without control characters'),
  ),
);
export const agentName = rule('ASR-010', text(matches({ test: isAgentName }, 'a listed agent or a reverse-DNS name')));
export const sessionRef = rule(
  'ASR-011',
  text(matches({ test: isSessionRef }, 'a session reference, <agent>:[<namespace>:]<sessionId>')),
);
export const recordRef = rule('ASR-011', text(matches({ test: isRecordRef }, 'a reference to a session or record')));
export const timestamp = rule(
  'ASR-006',
  text(
    must('format', isDateTime, 'must be an RFC 3339 time'),
    matches(/^\d{4}-\d\d-\d\d[Tt]/, 'a date followed by "T"'),
  ),
);
export const absolutePath = rule('ASR-012', text(matches({ test: isAbsolutePath }, 'an absolute path')));
export const path = rule(
  'ASR-012',
  text(
    matches(
      { test: (value) => isAbsolutePath(value) || !value.includes('\\') },
      'absolute, or relative with "/" separators',
    ),
  ),
);

export const hex = (digits: number): Shape =>
  text(matches(new RegExp(`^[0-9a-f]{${digits}}$`), `${digits} lowercase hexadecimal digits`));
export const sha256 = hex(64);
export const FULL_COMMIT = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;
export const commit = rule('ASR-031', text(matches(FULL_COMMIT, 'a full commit ID in lowercase')));

export const count = integer(0);
