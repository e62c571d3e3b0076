// Finds the hits in one lane's records.
import { isCopy, KIMI, type AsrRecord } from '../../asr/model.js';
import { agentNameOf } from '../../asr/reference.js';
import { groupBy, sum } from '../../base/collections.js';
import { sha256 } from '../../base/input-file.js';
import { excerpt } from '../../session/messages.js';
import type { RecordSink } from '../../session/sink.js';
import { titleOf, verdictFinder, type SessionSummary } from '../../session/summary.js';
import type { TurnMember } from '../../session/turns.js';
import { FileUses, type Use } from './file-uses.js';
import { turnKey, type Finding, type Spread } from './hit.js';
import { Matcher, snippetOf, termsIn, type Matches } from './matcher.js';
import type { Query } from './pattern.js';
import { LaneTexts, type Text } from './texts.js';

/** Gives the redacted text of a file of the session, or nothing if it cannot be read. */
export type SavedReader = (path: string) => string | undefined;

const SAME_OPENING = 30;

export class HitFinder implements RecordSink {
  readonly matcher: Matcher;
  readonly uses?: FileUses;
  isFork = false;
  #agentName = KIMI;
  readonly #texts: LaneTexts;
  /** The records that have a finding or may open a turn. Turns are known only at the end. */
  readonly #members: (TurnMember & { findings: Finding[]; use?: Use })[] = [];

  constructor(
    private readonly sessionId: string,
    private readonly agentId: string,
    private readonly query: Query,
    private readonly readSaved: SavedReader,
  ) {
    this.matcher = new Matcher(query);
    this.#texts = new LaneTexts(query.terms.length > 0 ? query.kinds : []);
    if (query.file !== undefined) this.uses = new FileUses(query.file);
  }

  add(record: AsrRecord): void {
    if (record.type === 'session') {
      this.isFork = record.local?.forkOf !== undefined;
      this.#agentName = agentNameOf(record.agent.name);
    }
    const findings = this.#texts.of(record).flatMap((text) => this.#look(record, text) ?? []);
    const use = this.uses?.of(record);
    const isListed = use && this.query.terms.length === 0;
    if (isListed) {
      const tool = this.#texts.toolOf((record as { callId?: string }).callId);
      findings.push(this.#finding(record, { kind: 'tool-input', tool }, { text: use.text, spans: [[use.span]] }));
    }
    const { id, inferenceId, turnId } = record;
    if (findings.length > 0 || record.type === 'message' || record.type === 'inference')
      this.#members.push({ id, inferenceId, turnId, findings, use: isListed ? use : undefined });
  }

  /** After the last record of a session's main lane. A title that only repeats the first prompt is no hit of its own. */
  addTitle(session: SessionSummary): void {
    const [title, { firstPrompt = '' } = {}] = [titleOf(session), session.lanes[0]];
    const { kinds } = this.query;
    if (title === undefined || !kinds.includes('title')) return;
    // Kimi cuts a long prompt for its title, and puts a word before a fork's.
    const isRepeated = firstPrompt !== '' && excerpt(title).includes(firstPrompt.slice(0, SAME_OPENING));
    if (isRepeated && kinds.includes('prompt')) return;
    const finding = this.#look({ type: 'session_info', id: 'session' }, { kind: 'title', text: title });
    if (!finding) return;
    finding.hit.ref = `${this.sessionId}/${this.agentId}`;
    // The title alone would only repeat the heading of its session.
    if (firstPrompt !== '' && !isRepeated) finding.hit.snippet += ` — ${excerpt(firstPrompt, 60)}`;
    this.#members.unshift({ id: 'session', findings: [finding] });
  }

  /** After the last record: whether any turn could have all terms. */
  get hasFindings(): boolean {
    return this.#members.some(({ findings }) => findings.length > 0);
  }

  /** After the last record: the findings of the turns that have all terms. */
  end(session: SessionSummary): { findings: Finding[]; spread: Spread } {
    this.uses?.end();
    const verdictOf = verdictFinder(session, this.agentId);
    for (const member of this.#members) {
      const turn = verdictOf(member);
      for (const { hit } of member.findings) {
        if (member.use) hit.use = member.use.use;
        if (turn && hit.kind !== 'undelivered')
          Object.assign(hit, { turn: this.#ref(turn.recordId), turnStatus: turn.status });
      }
    }
    const turns = [
      ...groupBy(
        this.#members.flatMap(({ findings }) => findings),
        turnKey,
      ).values(),
    ];
    const has = (turn: Finding[], term: number): boolean => turn.some(({ counts }) => counts[term]);
    const { terms } = this.query;
    return {
      findings: turns.filter((turn) => terms.every((_, term) => has(turn, term))).flat(),
      spread: {
        turns: session.lanes.find(({ agentId }) => agentId === this.agentId)?.turns.length ?? 0,
        withTerm: terms.map((_, term) => turns.filter((turn) => has(turn, term)).length),
      },
    };
  }

  #look(record: AsrRecord, { savedIn, text, ...about }: Text): Finding | undefined {
    const shown = this.matcher.match(text);
    const saved =
      savedIn !== undefined && termsIn(shown) < this.query.terms.length ? this.readSaved(savedIn) : undefined;
    const whole = saved === undefined ? shown : this.matcher.match(saved);
    if (termsIn(whole) > termsIn(shown)) return this.#finding(record, { ...about, savedIn }, whole);
    return termsIn(shown) > 0 ? this.#finding(record, about, shown) : undefined;
  }

  #finding(record: AsrRecord, { kind, tool, savedIn, isQuoted }: Omit<Text, 'text'>, matches: Matches): Finding {
    const counts = matches.spans.map(({ length }) => length);
    return {
      hit: {
        ref: this.#ref(record.id),
        sessionId: this.sessionId,
        agentName: this.#agentName,
        agentId: this.agentId,
        recordId: record.id,
        ts: record.ts ?? null,
        kind,
        tool: tool ?? null,
        ...snippetOf(matches),
        matches: sum(counts, (count) => count),
        inherited: isCopy(record),
        turn: null,
        turnStatus: null,
        ...(savedIn !== undefined && { savedIn }),
      },
      digest: sha256(`${kind}\n${matches.text}`).slice(0, 24),
      length: matches.text.length,
      counts,
      isQuoted,
    };
  }

  #ref(recordId: string): string {
    return `${this.sessionId}/${this.agentId}#${recordId}`;
  }
}
