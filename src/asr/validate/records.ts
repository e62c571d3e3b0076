// The shapes of ASR 0.1's records and annotations.
import { FORMAT_VERSION } from '../model.js';
import {
  anyOf,
  boolean,
  byKey,
  constant,
  integer,
  list,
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
  content,
  cost,
  count,
  error,
  fileState,
  identity,
  isReverseDns,
  isVendorName,
  metaWith,
  path,
  pullRequest,
  recordId,
  recordRef,
  repos,
  sessionRef,
  sha256,
  timestamp,
  usage,
  vcs,
  vendorType,
} from './values.js';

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
