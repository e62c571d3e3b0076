// What ASR's registry entry for Kimi Code asks of the streams that we write.
import { asCount, asList, asObject, asString, isObject, type JsonObject } from '../../base/json.js';
import { PRODUCER } from '../../base/version.js';
import { getMeta, type Profile } from '../meta.js';
import {
  AGENT_LANE,
  EXCERPT_SUFFIX,
  KIMI,
  LOCAL,
  LOCAL_INFERENCE,
  NATIVE_FORMAT,
  OWN_TYPES,
  VENDOR_RECORD,
  type BlobRef,
} from '../model.js';
import { isKimi, namesContainer, parseSessionRef } from '../reference.js';
import { nativeOf } from '../stream.js';
import type { Findings } from './findings.js';
import type { Links } from './links.js';
import { content, inference, usage } from './records.js';
import { check, matches, object, required, rule, string, text } from './shape.js';
import { count } from './values.js';

const KIMI_FIELDS: Record<Profile, string[]> = {
  registry: ['lane', 'partCount'],
  '0.1': ['lane', 'partCount', 'native', 'nativeCallId', 'messageId'],
};

export const blobRef = object(
  { blob: text(matches(/^sha256:[0-9a-f]{64}$/, 'sha256:<hex>')), size: count, mimeType: string },
  required('blob', 'size', 'mimeType'),
);

/** What a bundle's own checks need from one of our streams. */
export interface StreamFacts {
  blobs: BlobRef[];
  parent?: { session: string; kind: unknown; callId?: string };
  /** The IDs that exactly one call has. */
  uniqueCalls: string[];
  profile: Profile;
}

export const isOurs = (header: JsonObject): boolean =>
  header.type === 'session' && asObject(header.producer)?.name === PRODUCER;

/** Whether the type is one that we define, in a stream that we exported or showed. */
export function isOwnType(type: string, header: JsonObject | undefined): boolean {
  const producer = asObject(header?.producer)?.name;
  return OWN_TYPES.has(type) && (producer === PRODUCER || producer === PRODUCER + EXCERPT_SUFFIX);
}

export class RegistryRules {
  readonly profile: Profile;
  readonly #blobs: BlobRef[] = [];
  readonly #joins: { line: number; callId: string }[] = [];
  readonly #callIds = new Set<string>();
  #lastNativeLine = 0;
  #tailLine?: number;

  constructor(
    private readonly header: JsonObject,
    private readonly findings: Findings,
    private readonly links: Links,
  ) {
    this.profile = asObject(header._meta)?.[`${LOCAL}/profile`] === 'registry' ? 'registry' : '0.1';
    this.#checkIdentity();
  }

  take(record: JsonObject, line: number): void {
    const [kimi, local] = [getMeta(record._meta, KIMI), getMeta(record._meta, LOCAL)];
    if (this.#tailLine === line - 1)
      this.#fail('snapshot-not-last', line, '', 'a record follows the agent_lane snapshot');
    for (const name in kimi) {
      if (!KIMI_FIELDS[this.profile].includes(name))
        this.#fail('unregistered-destination', line, '/_meta', `${KIMI} has no destination ${JSON.stringify(name)}`);
    }
    if (kimi.partCount !== undefined && (record.type !== 'message' || asCount(kimi.partCount) === undefined)) {
      this.#fail('destination-shape', line, '/_meta', 'partCount must be a whole number, on a message');
    }
    this.#checkNative(record, asCount(local.line), line);

    if (record.type === AGENT_LANE) this.#checkTail(asObject(kimi.lane), local, line);
    else if (record.type === 'tool_result') this.#checkResult(record, record.nativeCallId ?? kimi.nativeCallId, line);
    else if (record.type === 'tool_call' && typeof record.callId === 'string') this.#callIds.add(record.callId);
    else if (record.type === 'inference' || record.type === LOCAL_INFERENCE) this.#checkInference(record, local, line);
    if (typeof record.callId === 'string' && ['tool_result', 'file_change', 'vcs'].includes(record.type as string)) {
      this.#joins.push({ line, callId: record.callId });
    }
  }

  end(lines: number): StreamFacts {
    if (this.#tailLine === undefined)
      this.#fail('snapshot-missing', lines, '', 'the stream does not end with its agent_lane snapshot');
    for (const { line, callId } of this.#joins) {
      if (this.links.callCount(callId) !== 1)
        this.#fail('join-not-unique', line, '/callId', 'joins a call ID that is not unique in the lane');
    }
    const { session, kind, callId: stated } = asObject(this.header.parent) ?? {};
    const callId = stated ?? getMeta(this.header._meta, LOCAL).parentCallId;
    return {
      blobs: this.#blobs,
      parent: typeof session === 'string' ? { session, kind, callId: asString(callId) } : undefined,
      uniqueCalls: [...this.#callIds].filter((id) => this.links.callCount(id) === 1),
      profile: this.profile,
    };
  }

  #fail(code: string, line: number, pointer: string, message: string): void {
    this.findings.error('registry', code, line, pointer, message);
  }

  #checkIdentity(): void {
    const { agent, namespace, producer, missing, parent } = this.header;
    if (!isKimi(asObject(agent)?.name)) this.#fail('identity', 1, '/agent/name', `must be ${KIMI}`);
    if (namespace === undefined) this.#fail('identity', 1, '/namespace', 'must name the container');
    if (asObject(producer)?.source !== NATIVE_FORMAT)
      this.#fail('identity', 1, '/producer/source', `must be ${NATIVE_FORMAT}`);
    if (!asList(missing).includes('request_projection'))
      this.#fail('loss-undeclared', 1, '/missing', 'must list request_projection');
    if (!isObject(parent)) return;
    const target = parseSessionRef(asString(parent.session) ?? '');
    const message = "a subagent's parent is in the same container, and a fork's in another";
    if (!target || (target.namespace === namespace) !== (parent.kind === 'subagent'))
      this.#fail('parent-link', 1, '/parent/session', message);
  }

  #checkNative(record: JsonObject, nativeLine: number | undefined, line: number): void {
    const native = nativeOf(record);
    if (!native) {
      if (record.type === VENDOR_RECORD || record.type === 'gap')
        this.#fail('destination-shape', line, '', 'must carry its native line');
      return;
    }
    const sound =
      native.blob === undefined ? isObject(native.record) : native.record === undefined && this.#noteBlob(native);
    const pointer = this.profile === 'registry' ? '/native' : '/_meta';
    if (!sound) this.#fail('destination-shape', line, pointer, 'native must hold one object, or name one blob');
    if (nativeLine === undefined || nativeLine <= this.#lastNativeLine)
      this.#fail('position', line, '/_meta', 'native lines must be numbered, in file order');
    this.#lastNativeLine = nativeLine ?? this.#lastNativeLine;
  }

  #noteBlob(ref: JsonObject): boolean {
    const sound = check(blobRef, ref).length === 0;
    if (sound) this.#blobs.push(ref as unknown as BlobRef);
    return sound;
  }

  #checkTail(lane: JsonObject | undefined, local: JsonObject, line: number): void {
    this.#tailLine = line;
    if (isObject(local.stateFile)) this.#noteBlob(local.stateFile);
    const { sessionId, agentId, state = {} } = lane ?? {};
    if (typeof sessionId !== 'string' || typeof agentId !== 'string' || !isObject(state))
      this.#fail('destination-shape', line, '/_meta', 'lane must be {sessionId, agentId, state}');
    else if (agentId !== this.header.sessionId || !namesContainer(asString(this.header.namespace) ?? '', sessionId))
      this.#fail('identity', line, '/_meta', "the lane's IDs must be the header's sessionId and namespace");
  }

  #checkResult(record: JsonObject, nativeCallId: unknown, line: number): void {
    if (nativeCallId !== undefined && (typeof nativeCallId !== 'string' || record.callId !== undefined)) {
      this.#fail('destination-shape', line, '', 'nativeCallId must be a string, on a result without callId');
    }
    if (record.callId === undefined && record.exec !== undefined)
      this.#fail('join-not-unique', line, '/exec', 'an unjoined result has no known command');
    if (this.profile !== 'registry') return;
    this.findings.faults(check(object({ displayContent: content }), record), line);
    if (record.content !== undefined || asObject(asObject(record.capture)?.content)?.state !== 'absent') {
      this.#fail('model-content', line, '/content', 'what the model saw is not stored, and must be marked absent');
    }
  }

  #checkInference(record: JsonObject, local: JsonObject, line: number): void {
    if (asObject(record.model)?.id !== undefined)
      this.#fail('served-model', line, '/model/id', 'Kimi does not record the model that served a call');
    if (local.usage !== undefined && check(usage, local.usage).length > 0)
      this.#fail('destination-shape', line, '/_meta', 'usage must hold token counts');
    if (record.type === LOCAL_INFERENCE) this.findings.faults(check(rule('ASR-035', inference), record), line);
  }
}
