// The shapes of ASR 0.1's records and annotations.
import type { JsonObject } from '../../base/json.js';
import { FORMAT_VERSION } from '../model.js';
import {
  anyOf,
  boolean,
  byKey,
  constant,
  fields,
  integer,
  list,
  matches,
  must,
  notBoth,
  notEmpty,
  nullable,
  number,
  object,
  required,
  rule,
  string,
  text,
  type Shape,
} from './shape.js';
import {
  absolutePath,
  agentName,
  commit,
  count,
  hex,
  isReverseDns,
  isVendorName,
  path,
  recordId,
  recordRef,
  sessionRef,
  sha256,
  timestamp,
} from './values.js';

const vendorType: Shape<JsonObject> = rule('ASR-017', (value, at) => {
  if (typeof value.type === 'string' && value.type.includes('/')) vendorTypeName(value, at);
});
const vendorTypeName = fields({ type: text(matches({ test: isVendorName }, '<reverse-dns>/<name>')) });

const metaWith = (isKey: (key: string) => boolean): Shape =>
  rule(
    'ASR-017',
    object({}, (value, at) => {
      for (const key in value)
        if (!isKey(key)) at.fail('pattern', `the key ${JSON.stringify(key)} must be a reverse-DNS name`);
    }),
  );

const named = text(notEmpty);
const identity = rule(
  'ASR-019',
  object({ id: named, email: named, name: named, source: string }, anyOf('id', 'email', 'name')),
);

const repos = list(rule('ASR-019', object({ path, remote: string, branch: string, head: commit }, required('path'))));

export const usageFields = {
  inputTokens: count,
  cacheReadTokens: count,
  cacheWriteTokens: count,
  outputTokens: count,
  reasoningTokens: count,
};
export const usage = rule('ASR-036', object(usageFields));
const cost = rule(
  'ASR-037',
  object(
    { amount: number(), currency: text(matches(/^[A-Z]{3}$/, 'an ISO 4217 code')), source: string },
    required('amount', 'currency'),
  ),
);
const error = object({ message: string });

const objectIdOf = (digits: number): Shape<JsonObject> => fields({ objectId: hex(digits) });
const [gitSha1, anySha256] = [objectIdOf(40), objectIdOf(64)];
const fileState = rule(
  'ASR-030',
  object(
    { text: string, objectId: string, objectIdType: string },
    (value, at) => {
      if (value.objectIdType === undefined) gitSha1(value, at);
    },
    byKey('objectIdType', { 'git-blob-sha1': gitSha1, 'git-blob-sha256': anySha256, sha256: anySha256 }),
  ),
);

const pullRequest = rule(
  'ASR-031',
  object(
    {
      url: string,
      repository: string,
      number: integer(1),
      state: string,
      headCommit: commit,
      mergeCommit: commit,
      commits: list(commit),
    },
    anyOf('url', ['repository', 'number']),
  ),
);

const vcs = rule(
  'ASR-031',
  object(
    {
      action: string,
      status: string,
      evidence: string,
      callId: string,
      actor: string,
      repo: absolutePath,
      commit,
      commitPrefix: text(matches(/^[0-9a-f]{7,39}$/, '7 to 39 lowercase hexadecimal digits')),
      subject: string,
      parents: list(commit),
      parentCount: count,
      headBefore: commit,
      headAfter: commit,
      rewrites: list(object({ from: commit, to: commit }, required('from', 'to'))),
      branch: string,
      remote: string,
      pr: pullRequest,
    },
    required('action', 'status', 'evidence'),
    notBoth('commit', 'commitPrefix'),
    notBoth('callId', 'actor'),
  ),
);

const base64 = text(
  must(
    'format',
    (value) => value.length % 4 === 0 && !/[^A-Za-z\d+/]/.test(value.replace(/==?$/, '')),
    'must be base64',
  ),
);
const media = object({ mimeType: string, data: base64 }, required('mimeType'));
const noContent = must<JsonObject>(
  'not',
  (part) => part.text === undefined && part.summary === undefined,
  'encrypted reasoning must carry no content',
);

const contentPart = object(
  { type: string, author: string, origin: string },
  required('type'),
  vendorType,
  byKey('type', {
    text: object({ text: string }, required('text')),
    image: media,
    audio: media,
    resource_link: object(
      { uri: string, name: string, title: string, description: string, mimeType: string, size: count },
      required('uri', 'name'),
    ),
    resource: object(
      {
        resource: object(
          { uri: string, mimeType: string, text: string, blob: base64 },
          required('uri'),
          anyOf('text', 'blob'),
        ),
      },
      required('resource'),
    ),
    reasoning: object(
      { text: string, summary: list(string), visibility: string },
      byKey('visibility', { encrypted: rule('ASR-015', noContent) }),
    ),
  }),
);
export const content = rule('ASR-013', list(contentPart));

const nativeId = rule('ASR-010', text(notEmpty));

const session = object(
  {
    formatVersion: rule('ASR-002', constant(FORMAT_VERSION)),
    agent: object({ name: agentName, version: string }, required('name')),
    sessionId: nativeId,
    namespace: nativeId,
    producer: object(
      { name: string, version: string, method: string, source: string },
      required('name', 'version', 'method'),
    ),
    startedAt: timestamp,
    endedAt: timestamp,
    title: string,
    cwd: absolutePath,
    repos,
    user: identity,
    derivedFrom: rule('ASR-060', object({ sha256 }, required('sha256'))),
    parent: rule(
      'ASR-040',
      object(
        { session: sessionRef, kind: string, callId: string, record: recordId, role: string, copiedThrough: recordId },
        required('session', 'kind'),
      ),
    ),
    missing: list(string),
    extensions: list(string),
  },
  required('formatVersion', 'agent', 'sessionId', 'producer'),
);

const modelSettings = (wrap: (shape: Shape) => Shape): Shape =>
  object({
    reasoningEffort: wrap(string),
    maxOutputTokens: wrap(count),
    temperature: wrap(number()),
    serviceTier: wrap(string),
  });

const subagentsFlag = object({ includesSubagents: boolean });

const sessionInfo = object(
  {
    title: string,
    endedAt: timestamp,
    repos,
    usage: (value, at) => {
      usage(value, at);
      subagentsFlag(value, at);
    },
    cost,
    agentSettings: object({
      mode: nullable(string),
      asks: rule('ASR-072', nullable(string)),
      externalSandbox: rule('ASR-072', nullable(object({ kind: string, source: string }))),
      modelSettings: nullable(modelSettings(nullable)),
    }),
    tools: rule('ASR-074', list(object({ name: string, description: string, source: string }, required('name')))),
    missing: rule('ASR-057', list(string)),
  },
  anyOf('title', 'endedAt', 'repos', 'usage', 'cost', 'agentSettings', 'tools', 'missing'),
);

const message = object(
  {
    role: string,
    content,
    author: string,
    person: identity,
    origin: string,
    phase: string,
    status: string,
    from: sessionRef,
  },
  required('role', 'content'),
);

const toolCall = object(
  {
    callId: string,
    name: string,
    kind: string,
    inputText: string,
    requestedBy: string,
    parentCallId: string,
    locations: list(object({ path, line: integer(1) }, required('path'))),
    subagent: object({ session: sessionRef, role: string, description: string }),
  },
  required('callId'),
  notBoth('input', 'inputText'),
);

const argv = list(string);
const command: Shape = (value, at) => {
  if (typeof value !== 'string') argv(value, at);
};

const toolResult = object(
  {
    callId: string,
    status: string,
    content,
    error,
    durationMs: number(0),
    inputText: rule('ASR-076', string),
    exec: object({
      command,
      cwd: absolutePath,
      exitCode: integer(),
      signal: string,
      stdout: string,
      stderr: string,
      output: string,
    }),
    subagent: object({ session: sessionRef }, required('session')),
    approvalId: rule('ASR-079', string),
  },
  required('status'),
  rule('ASR-076', notBoth('input', 'inputText')),
);

const approval = object(
  { callId: string, decision: string, by: string, scope: string, subject: string, person: identity },
  required('decision'),
);

const fileChange = object(
  {
    path,
    op: string,
    oldPath: path,
    status: string,
    callId: string,
    actor: string,
    before: fileState,
    after: fileState,
    patch: string,
    baseCommit: commit,
    edits: list(object({ oldText: string, newText: string }, required('oldText', 'newText'))),
  },
  required('path', 'op', 'status'),
  notBoth('patch', 'edits'),
  notBoth('callId', 'actor'),
  byKey('op', { move: required('oldPath'), copy: required('oldPath') }),
);

export const inference = object({
  model: object({ provider: string, id: string, requested: string }, anyOf('id', 'requested')),
  settings: modelSettings((shape) => shape),
  usage,
  cost,
  stopReason: string,
  durationMs: number(0),
  error,
});

const gap = object({ reason: string, count, detail: string }, required('reason'));

const CORE = {
  session: rule('ASR-019', session),
  session_info: rule('ASR-020', sessionInfo),
  message: rule('ASR-021', message),
  tool_call: rule('ASR-023', toolCall),
  tool_result: rule('ASR-025', toolResult),
  approval: rule('ASR-073', approval),
  file_change: rule('ASR-027', fileChange),
  vcs,
  inference: rule('ASR-035', inference),
  gap: rule('ASR-039', gap),
};

export const isCoreType = (type: string): boolean => Object.hasOwn(CORE, type);

const recordWith = (isMetaKey: (key: string) => boolean): Shape =>
  rule(
    'ASR-006',
    object(
      {
        type: string,
        id: recordId,
        ts: timestamp,
        turnId: string,
        inferenceId: recordId,
        truncated: boolean,
        copiedFrom: rule('ASR-040', object({ session: sessionRef, record: recordId }, anyOf('session', 'record'))),
        _meta: metaWith(isMetaKey),
      },
      required('type', 'id'),
      vendorType,
      byKey('type', CORE),
    ),
  );

export const publishedRecord = recordWith(isReverseDns);
/** The registry profile differs from the published shapes in its `_meta` keys alone. */
export const registryRecord = recordWith(isVendorName);

const payload = (shape: Shape): Shape => object({ data: rule('ASR-063', shape) });

export const annotation = rule(
  'ASR-062',
  object(
    {
      type: constant('annotation'),
      id: recordId,
      session: recordRef,
      kind: string,
      at: timestamp,
      supersedes: recordId,
      source: object({ name: string, version: string }, required('name')),
    },
    required('type', 'id', 'session', 'kind', 'at', 'source', 'data'),
    byKey('kind', {
      summary: payload(object({ text: string }, required('text'))),
      outcome: payload(object({ status: string, commit, revertedBy: commit, pr: pullRequest }, required('status'))),
      test: payload(object({ status: string, commit, name: string, url: string }, required('status'))),
      vcs: payload(vcs),
      title: payload(object({ title: string }, required('title'))),
    }),
  ),
);
