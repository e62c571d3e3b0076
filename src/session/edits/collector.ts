// Gathers a lane's changes, observations and commits from its records.
import {
  isCopy,
  textOf,
  type AsrRecord,
  type Inference,
  type Message,
  type SeenFile,
  type Session,
  type ToolCall,
  type ToolResult,
  type Vcs,
} from '../../asr/model.js';
import { upsert } from '../../base/collections.js';
import { asObject, asString } from '../../base/json.js';
import { pathKey, resolveWithHome } from '../../base/recorded-path.js';
import { toMillis } from '../../base/time.js';
import { afterMove, type ProjectFolders } from '../project-move.js';
import type { RecordSink } from '../sink.js';
import { Summariser } from '../summariser.js';
import type { Change, CommandChange, CommandsAt, CommitClaim, FileEvent, Observation, Rewrite } from './activity.js';
import { isAnswer } from './answers.js';
import { effectsOfCommand } from './command-effects.js';
import { RecentOutput } from './recent-output.js';
import {
  claimsOfRuns,
  claimsOfVcs,
  eventsOfChange,
  observationOfRead,
  rewritesOfVcs,
  type AnyFileChange,
  type Claim,
} from './record-events.js';

/** This is enough of a record to find its turn and its model, once the lane has been read. */
export type RecordRef = Pick<AsrRecord, 'id' | 'ts' | 'turnId' | 'inferenceId'>;

interface Call extends RecordRef, Pick<ToolCall, 'kind' | 'locations' | 'input'> {
  result?: Pick<ToolResult, 'ts' | 'status' | 'local'>;
}

/** `record` shows an edit or a commit. `cause` tells its turn: it is the call, if there is one. */
export interface Attribution {
  record: RecordRef;
  cause: RecordRef;
}

export interface CollectorOptions {
  /** The text of the copy that the session keeps of a file. */
  readCopy?: (file: SeenFile) => string | undefined;
  /** Cleans text that the words of a command give once they are joined and unescaped. */
  redact: (text: string) => string;
  /** The names of files for which a command's output is kept, if the command mentions them. */
  watched?: readonly { path: string; name: string }[];
  /** The files whose events are kept; all by default. */
  wants?: (path: string) => boolean;
}

export class Collector implements RecordSink {
  readonly summariser: Summariser;
  readonly events: { event: FileEvent; attribution?: Attribution }[] = [];
  readonly claims: { claim: Omit<CommitClaim, 'author'>; attribution: Attribution }[] = [];
  readonly rewrites: Rewrite[] = [];
  readonly commands = new Map<string, CommandsAt>();
  /** The changes of all files, wanted or not. */
  readonly edits: { path: string; attribution: Attribution }[] = [];
  /** Every path that a change or an observation names, wanted or not. */
  readonly paths = new Set<string>();
  /** The paths that it changed, or may have, each with the time when it first did. */
  readonly changed = new Map<string, number>();
  /** Those of them whose whole text it recorded with a change. */
  readonly written = new Set<string>();
  /** What it renamed or copied, or may have. */
  readonly moves: [from: string, to: string][] = [];
  /** Lists, in file order, the records by which turns are told apart. */
  readonly turnMembers: RecordRef[] = [];
  /** What the person typed, and the reply that it answers, by record ID. */
  readonly typed = new Map<string, { record: RecordRef; text: string; answered?: string }>();
  readonly models = new Map<string | undefined, { served?: string; requested?: string }>();
  /** These two hold the calls by call ID, and by the ID of the call's record. */
  readonly #calls = new Map<string | undefined, Call>();
  readonly #byRecord = new Map<string | undefined, Call>();
  /** Edits that have no `file_change` yet. */
  readonly #open = new Map<Call, { isCopy: boolean; at: number }>();
  /** The files whose text the agent has had before it. */
  readonly #known = new Set<string>();
  /** Output is kept only while files are watched. */
  readonly #shown?: RecentOutput;
  /** The commands of the latest request. Kimi runs a call once, however often a reply repeats it. */
  #commandsRun = { inferenceId: '', inputs: new Set<string>() };
  #lastReply = '';
  #cwd?: string;
  #now = 0;

  constructor(
    readonly agentId: string,
    private readonly options: CollectorOptions,
    /** A session's lanes share this. `main`, which is read first, fills it in if the session was moved. */
    private readonly folders: ProjectFolders,
  ) {
    this.summariser = new Summariser(agentId);
    if (options.watched?.length) this.#shown = new RecentOutput();
  }

  add(record: AsrRecord): void {
    this.summariser.add(record);
    // File order decides, and a journal's times can step back (ASR-051).
    this.#now = Math.max(this.#now, toMillis(record.type === 'session' ? record.startedAt : record.ts) ?? 0);
    if (record.type === 'session') this.#header(record);
    else if (record.type === 'message' && record.role === 'user') this.#input(record);
    else if (record.type === 'message' && record.role === 'assistant')
      this.#lastReply = textOf(record.content).trim() || this.#lastReply;
    else if (record.type === 'inference') this.#inference(record);
    else if (record.type === 'tool_call') this.#call(record);
    else if (record.type === 'tool_result') this.#result(record);
    else if (record.type === 'file_change') this.#change(record, record, this.#calls.get(record.callId));
    else if (record.type === 'vcs') this.#vcs(record);
    for (const file of record.local?.files ?? []) this.#seen(file, record);
    for (const { oldPath, path } of record.local?.moves ?? [])
      this.moves.push([this.#pathOf(oldPath), this.#pathOf(path)]);
    if (record.local?.unnamedCommits) this.#runs(record);
  }

  /** Call it after the last record. An edit that was never answered may have been made. */
  end(): void {
    for (const [call, { isCopy, at }] of this.#open) {
      const isUnknown = !isCopy && (call.result?.status ?? 'unknown') === 'unknown';
      for (const path of isUnknown ? (call.locations ?? []).map(({ path }) => this.#pathOf(path)) : [])
        if (this.#changes(path, at))
          this.events.push({
            event: { kind: 'unknown', path, at, isCopy },
            attribution: { record: call, cause: call },
          });
    }
    this.#open.clear();
  }

  #header({ cwd, local }: Session): void {
    this.#cwd = cwd;
    if (local?.formerCwd !== undefined) Object.assign(this.folders, { cwd, formerCwd: local.formerCwd });
  }

  #pathOf(recorded: string): string {
    return afterMove(resolveWithHome(recorded, this.#cwd), this.folders);
  }

  #input(message: Message): void {
    const record = refOf(message);
    this.turnMembers.push(record);
    // The role does not show that a person wrote it (ASR-052).
    const typed = message.content.filter(({ author = message.author }) => author === 'human');
    // Of a slash command, the text is a template's.
    const command = message.local?.slashCommand;
    const text = typed.length > 0 ? textOf(typed) : command === undefined ? undefined : `/${command}`;
    if (text !== undefined) {
      const answered = this.#lastReply !== '' && isAnswer(text, this.#lastReply) ? this.#lastReply : undefined;
      this.typed.set(message.id, { record, text, answered });
      this.#lastReply = '';
    }
    this.#shown?.add(textOf(typed), this.#now);
  }

  #inference(inference: Inference): void {
    const { id, model, local } = inference;
    this.turnMembers.push(refOf(inference));
    this.models.set(id, { served: local?.servedModel, requested: model?.requested });
  }

  #call(record: ToolCall): void {
    const { kind, locations, input } = record;
    const call: Call = { ...refOf(record), kind, locations, input };
    this.turnMembers.push(call);
    this.#calls.set(record.callId, call);
    this.#byRecord.set(record.id, call);
    if (kind === 'edit') this.#open.set(call, { isCopy: isCopy(record), at: this.#now });
  }

  #callOf({ local }: AsrRecord, callId: string | undefined): Call | undefined {
    return callId === undefined ? this.#byRecord.get(local?.answers?.record) : this.#calls.get(callId);
  }

  #result(result: ToolResult): void {
    const { ts, status, local } = result;
    const call = this.#callOf(result, result.callId);
    if (!call) return;
    call.result = { ts, status, local };
    if (local?.answers?.change) this.#change(local.answers.change, result, call);
    const mayHaveCopied = call.kind === 'execute' && !this.#isRepeat(call) && this.#command(call, result);
    const [location, ...others] = call.locations ?? [];
    const read = call.kind === 'read' && status === 'completed' && others.length === 0 ? location : local?.printed;
    if (read) {
      const path = this.#pathOf(read.path);
      this.#known.add(pathKey(path));
      this.#shown?.add(textOf(result.content), this.#now, path);
      if (this.#wants(path)) this.#note(observationOfRead(result), path, result);
    } else if (call.kind === 'execute' || call.kind === 'search') this.#output(call, result, mayHaveCopied);
    // Only an append and a commit are made sense of by their arguments later, and the others can be large.
    if (!local?.appended && call.kind !== 'execute') call.input = undefined;
  }

  #isRepeat({ inferenceId, input }: Call): boolean {
    if (inferenceId === undefined) return false;
    if (this.#commandsRun.inferenceId !== inferenceId) this.#commandsRun = { inferenceId, inputs: new Set() };
    const { inputs } = this.#commandsRun;
    return inputs.size === inputs.add(JSON.stringify(input)).size;
  }

  /** Returns whether it may have written lines that it does not spell out. */
  #command(call: Call, result: ToolResult): boolean {
    const { changes, reach, discards } = effectsOfCommand(call, result, this.#cwd);
    const began = toMillis(call.ts);
    const note = (effect: CommandsAt['effect'], { dir, path }: { dir?: string; path?: string }, at = began): void => {
      const place = path ?? dir;
      if (place === undefined || at === undefined || isCopy(result)) return;
      const own = { effect, path: this.#pathOf(place), isWholeTree: path === undefined };
      const { times } = upsert(this.commands, JSON.stringify(own), () => ({ ...own, times: [] }));
      if (times.at(-1) !== at) times.push(at);
    };
    for (const place of reach) note('writes', place);
    for (const place of discards) {
      // The changes have the time of the result, and what follows them all must be replayed after them.
      const isLast = changes.length > 0 && place.changesBefore === changes.length;
      note(place.removes ? 'removes' : 'restores', place, isLast ? this.#now + 1 : began);
    }
    const attribution = { record: refOf(result), cause: call };
    for (const change of changes) this.#changeByCommand(change, result, attribution);
    return reach.length > 0 || changes.some((change) => 'from' in change);
  }

  #changeByCommand({ path: recorded, ...change }: CommandChange, result: ToolResult, attribution: Attribution): void {
    const path = this.#pathOf(recorded);
    if ('from' in change) {
      this.moves.push([(change.from = this.#pathOf(change.from)), path]);
      this.paths.add(change.from);
    } else if (change.kind === 'write') this.#known.add(pathKey(path));
    this.edits.push({ path, attribution });
    if (change.kind === 'write') this.written.add(path);
    if (!this.#changes(path, this.#now)) return;
    if ('text' in change) change.text = this.options.redact(change.text);
    else if (change.kind === 'replace')
      [change.oldText, change.newText] = [this.options.redact(change.oldText), this.options.redact(change.newText)];
    if (change.kind === 'write' && change.existed === false) this.#note({ kind: 'absent' }, path, result);
    if (change.kind === 'write') this.#noteSourcesOf(change.text, path);
    this.events.push({
      event: { ...change, path, at: this.#now, isCopy: isCopy(result), byCommand: true },
      attribution,
    });
  }

  #output({ input }: Call, result: ToolResult, mayHaveCopied: boolean): void {
    if (!this.#shown) return;
    const [asked, text] = [result.exec?.command ?? JSON.stringify(input ?? null), textOf(result.content)];
    this.#shown.add(text, this.#now);
    for (const { path, name } of this.options.watched ?? []) {
      const texts = asked.includes(name)
        ? [text, ...(mayHaveCopied ? this.#shown.readsNamedIn(asked, path) : [])]
        : text.includes(name)
          ? [text]
          : [];
      for (const each of texts) this.#note({ kind: 'output', text: each }, path, result);
    }
  }

  #change(change: AnyFileChange, record: AsrRecord, call: Call | undefined): void {
    const path = this.#pathOf(change.path);
    const from = change.oldPath === undefined ? undefined : this.#pathOf(change.oldPath);
    const { replaced, appended } = call?.result?.local ?? {};
    if (call) this.#open.delete(call);
    if (change.status !== 'applied' && change.status !== 'unknown') return;
    const hadSeenFile = this.#known.has(pathKey(path));
    if (change.after?.text !== undefined) {
      this.#known.add(pathKey(path));
      this.written.add(path);
    }
    if (from !== undefined) this.moves.push([from, path]);
    // An actor is named only where no call of the agent's made the change (ASR-028).
    const attribution = change.actor === undefined ? this.#attributionOf(record, call) : undefined;
    if (attribution) this.edits.push({ path, attribution });
    if (!this.#changes(path, this.#now)) return;
    const text = appended ? asString(asObject(call?.input)?.content) : undefined;
    this.#noteSourcesOf(change.after?.text ?? '', path);
    for (const event of eventsOfChange(change, { replaced, appended: text, hadSeenFile, from }))
      this.#note(event, path, record, attribution);
  }

  /** Each has the time when it was shown, so that a later look at the whole file overrules it. */
  #noteSourcesOf(written: string, path: string): void {
    for (const source of this.#shown?.sourcesOf(written) ?? [])
      this.events.push({ event: { kind: 'output', ...source, path, isCopy: false } });
  }

  #seen(file: SeenFile, record: AsrRecord): void {
    const [path, { sha256, copy }] = [this.#pathOf(file.path), file];
    if (!this.#wants(path)) return;
    const [digest, text] = [sha256 && `sha256:${sha256}`, copy && this.options.readCopy?.(file)];
    if (copy === undefined) this.#note({ kind: 'absent' }, path, record);
    else if ((digest ?? text) !== undefined) this.#note({ kind: 'content', digest, text }, path, record);
  }

  #vcs(record: Vcs): void {
    const call = this.#calls.get(record.callId);
    for (const pair of rewritesOfVcs(record, call?.result?.status)) this.rewrites.push(pair);
    this.#claim(claimsOfVcs(record, call?.result?.status), record, call);
  }

  #runs(record: AsrRecord): void {
    const call = this.#callOf(record, record.local?.unnamedCommits?.callId);
    if (call) this.#claim(claimsOfRuns(record, asString(asObject(call.input)?.command)), record, call);
  }

  #claim(claims: Claim[], record: AsrRecord, call: Call | undefined): void {
    if (isCopy(record) || claims.length === 0) return;
    // `show` has no place for the record that ends a background command.
    const attribution = this.#attributionOf(call && record.type !== 'vcs' ? call : record, call);
    const span = { from: toMillis(call?.ts), to: toMillis(record.ts) };
    for (const claim of claims) {
      const dir = claim.dir === undefined ? this.#cwd : afterMove(claim.dir, this.folders);
      this.claims.push({ claim: { ...claim, ...span, dir }, attribution });
    }
  }

  #attributionOf(source: RecordRef, call: Call | undefined): Attribution {
    const record = refOf(source);
    if (!call) this.turnMembers.push(record);
    return { record, cause: call ?? record };
  }

  #changes(path: string, at: number): boolean {
    if (!this.changed.has(path)) this.changed.set(path, at);
    return this.#wants(path);
  }

  #wants(path: string): boolean {
    this.paths.add(path);
    return this.options.wants?.(path) ?? true;
  }

  #note(what: Change | Observation, path: string, record: AsrRecord, attribution?: Attribution): void {
    this.events.push({ event: { ...what, path, at: this.#now, isCopy: isCopy(record) }, attribution });
  }
}

const refOf = ({ id, ts, turnId, inferenceId }: RecordRef): RecordRef => ({ id, ts, turnId, inferenceId });
