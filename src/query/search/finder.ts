// Finds the hits in one lane's records.
import { isCopy, KIMI, type AsrRecord, type ContentPart, type Message } from '../../asr/model.js';
import { agentNameOf } from '../../asr/reference.js';
import { sha256 } from '../../base/input-file.js';
import { stringsIn } from '../../base/json.js';
import { isAbsolutePath, pathKey } from '../../base/recorded-path.js';
import { MARKER, MARKER_LENGTH, MARKER_START } from '../../redact/marker.js';
import { isInjected, textOf } from '../../session/messages.js';
import type { RecordSink } from '../../session/sink.js';
import type { HitKind } from '../choices.js';
import { patternOf, type Query } from './pattern.js';

export interface Hit {
  /** `<session>/<agent>#<record>`, which `show` accepts. */
  ref: string;
  sessionId: string;
  /** The program whose session it is, as ASR names it. */
  agentName: string;
  agentId: string;
  recordId: string;
  ts: string | null;
  kind: HitKind;
  /** The tool, for its input or output. */
  tool: string | null;
  /** One line around the first match. */
  snippet: string;
  /** Where that match lies in the snippet. */
  match: { start: number; end: number };
  /** The number of matches in this text. */
  matches: number;
  /** Copied from a session that was not searched. */
  inherited: boolean;
}

export interface LaneHits {
  /** With a digest of the whole text, by which a copy is known. */
  hits: (Hit & { digest: string })[];
  /** Whether a lane read or changed the query's file. */
  touchesFile: boolean;
  isFork: boolean;
}

const CONTEXT = 60;
const FILE_TOOLS = new Set<string | undefined>(['read', 'edit', 'delete', 'move']);

export class HitFinder implements RecordSink, LaneHits {
  readonly hits: LaneHits['hits'] = [];
  /** The markers that stood in the matches. */
  readonly markers = new Set<string>();
  touchesFile = false;
  isFork = false;
  #agentName = KIMI;
  readonly #pattern: RegExp;
  readonly #callsOnFile = new Set<string>();
  readonly #tools = new Map<string | undefined, string | undefined>();

  constructor(
    private readonly sessionId: string,
    private readonly agentId: string,
    private readonly query: Query,
  ) {
    this.#pattern = patternOf(query);
  }

  add(record: AsrRecord): void {
    if (record.type === 'session') {
      this.isFork = record.local?.forkOf !== undefined;
      this.#agentName = agentNameOf(record.agent.name);
    } else if (record.type === 'message') {
      const texts = new Map<HitKind, string[]>();
      for (const part of record.content) {
        const kind = kindOf(record, part);
        if (part.type === 'text' || part.type === 'reasoning')
          texts.set(kind, [...(texts.get(kind) ?? []), part.text ?? '']);
      }
      for (const [kind, parts] of texts) this.#look(record, kind, parts.join('\n'));
    } else if (record.type === 'tool_call') {
      this.#tools.set(record.callId, record.name);
      const path = FILE_TOOLS.has(record.kind)
        ? record.locations?.find((location) => this.#isFile(location.path))?.path
        : undefined;
      this.touchesFile ||= path !== undefined;
      if (path !== undefined) this.#callsOnFile.add(record.callId);
      if (this.query.text !== '')
        this.#look(record, 'tool-input', record.inputText ?? stringsIn(record.input).join('\n'), record.name);
      else if (path !== undefined) this.#hit(record, 'tool-input', path, [{ start: 0, end: path.length }], record.name);
    } else if (record.type === 'tool_result') {
      this.#look(record, 'tool-output', textOf(record.content), this.#tools.get(record.callId));
    } else if (record.type === 'file_change' && !this.#callsOnFile.has(record.callId) && this.#isFile(record.path)) {
      // Another agent may record a change with no call that names the file.
      this.touchesFile = true;
      if (this.query.text === '')
        this.#hit(
          record,
          'tool-input',
          record.path,
          [{ start: 0, end: record.path.length }],
          this.#tools.get(record.callId),
        );
    }
  }

  /** A relative path matches the end of a recorded one, at a separator. */
  #isFile(path: string): boolean {
    const { file } = this.query;
    if (file === undefined) return false;
    const [recorded, wanted] = [pathKey(path), pathKey(file)];
    if (isAbsolutePath(file)) return recorded === wanted;
    const tail = `/${pathKey(file.replaceAll('\\', '/'))}`;
    return `/${recorded}`.endsWith(/^[a-z]:/.test(recorded) ? tail.toLowerCase() : tail);
  }

  #look(record: AsrRecord, kind: HitKind, said: string, tool?: string): void {
    if (this.query.text === '' || !this.query.kinds.includes(kind)) return;
    const { hidden = [] } = this.query;
    const text = hidden.reduce((shown, { secret, marker }) => shown.replaceAll(secret, marker), said);
    const found = Array.from(text.matchAll(this.#pattern), ({ 0: match, index }) => ({
      start: index,
      end: index + match.length,
    }));
    // A marker's digits are no part of what was said.
    const isPlain = found.length === 0 || /REDACTED/i.test(this.query.text) || this.query.regex;
    const real = isPlain || !text.includes(MARKER_START) ? found : found.filter((match) => !cutsMarker(text, match));
    for (const { start, end } of real)
      for (const marker of text.slice(start, end).match(MARKER) ?? []) this.markers.add(marker);
    if (real.length > 0) this.#hit(record, kind, text, real, tool);
  }

  #hit(record: AsrRecord, kind: HitKind, text: string, found: Hit['match'][], tool?: string): void {
    const { sessionId, agentId } = this;
    const { start, end } = found[0] as Hit['match'];
    const flat = (from: number, to: number): string =>
      text
        .slice(Math.max(0, from), to)
        .replace(/\s+/g, ' ')
        .replace(/^\p{Cs}|\p{Cs}$/gu, '');
    const stop = Math.min(end, start + 4 * CONTEXT);
    const [before, match] = [
      `${start > CONTEXT ? '…' : ''}${flat(start - CONTEXT, start).trimStart()}`,
      flat(start, stop),
    ];
    this.hits.push({
      ref: `${sessionId}/${agentId}#${record.id}`,
      sessionId,
      agentName: this.#agentName,
      agentId,
      recordId: record.id,
      ts: record.ts ?? null,
      kind,
      tool: tool ?? null,
      snippet: `${before}${match}${flat(stop, stop + CONTEXT).trimEnd()}${stop + CONTEXT < text.length ? '…' : ''}`,
      match: { start: before.length, end: before.length + match.length },
      matches: found.length,
      inherited: isCopy(record),
      digest: sha256(`${kind}\n${text}`).slice(0, 24),
    });
  }
}

/** Whether a match begins or ends inside a marker. */
const cutsMarker = (text: string, { start, end }: Hit['match']): boolean =>
  [start, end].some(
    (at) => text.slice(Math.max(0, at - MARKER_LENGTH + 1), at + MARKER_LENGTH - 1).search(MARKER) >= 0,
  );

function kindOf(message: Message, part: ContentPart): HitKind {
  if (part.type === 'reasoning') return 'thinking';
  if (part.origin === 'injected' || isInjected(message) || message.origin === 'notice') return 'injected';
  if (message.origin === 'compaction') return 'summary';
  if (message.author === 'tool' || (message.origin as string) === 'subagent_report') return 'tool-output';
  return message.role === 'assistant' ? 'reply' : 'prompt';
}
