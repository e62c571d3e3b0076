// A real Git repository in which a person and a stand-in for Kimi take turns, on a clock of its own.
import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { blameFile, logCommits } from '../../dist/index.js';
import { edit, readJson, scratch, sha256, write } from './files.js';
import { begin, call, end, journal, metadata, native, part, prompt, request, result, T0, tokens } from './journal.js';

export { bash, edit, read, tool } from '../../capture/script.mjs';
export const overwrite = (path, content) => ({ name: 'Write', args: { path, content } });
export const append = (path, content) => ({ name: 'Write', args: { path, content, mode: 'append' } });
export const delegate = (...calls) => ({ name: 'Agent', args: { prompt: 'Do your part.' }, calls });
/** A call that does nothing, and gets this answer: a refusal, or none at all. */
export const answered = (made, output) => ({ ...made, answer: { output, isError: true } });

export const linesText = (...lines) => lines.map((line) => `${line}\n`).join('');

export class Shop {
  dir = scratch('shop');
  home = scratch('home');
  now = T0;
  #serial = 0;
  /** The files of which the turn has a copy already. */
  #tracked = new Set();

  /** `recorded` is the folder that the journals name, if it is not the real one. */
  constructor({ files = {}, fileHistory = true, recorded } = {}) {
    Object.assign(this, { fileHistory, recorded });
    mkdirSync(this.dir);
    this.sh('git init -q -b main');
    for (const [path, text] of Object.entries(files)) this.type(path, text);
    if (Object.keys(files).length > 0) this.commit('Begin');
  }

  wait(milliseconds = 5000) {
    this.now += milliseconds;
  }

  /** Runs a command as the person. */
  sh(command) {
    const { status, stdout, stderr } = this.#spawn(command, this.dir);
    if (status !== 0) throw new Error(`${command}: ${stderr}${stdout}`);
    return stdout.trim();
  }

  get head() {
    return this.sh('git rev-parse HEAD');
  }

  text(path) {
    return readFileSync(join(this.dir, path), 'utf8');
  }

  /** The person writes a file, or changes its text with a function. */
  type(path, text) {
    if (typeof text === 'function') edit(join(this.dir, path), text);
    else write(join(this.dir, path), text);
  }

  commit(subject = `Change ${++this.#serial}`) {
    this.wait();
    this.sh(`git add -A && git commit -qm '${subject}'`);
    this.wait();
    return this.head;
  }

  /** One prompt, and a step for each call. The calls are really made. */
  turn(text, calls, { session = 'one', cwd = this.dir, reply } = {}) {
    const place = { session, cwd, agent: 'main', turnId: String(++this.#serial) };
    this.#log(place, prompt(text));
    for (const each of calls) this.#step(place, each);
    const last = `reply-${place.turnId}`;
    if (reply) this.#log(place, begin(last, 1, place.turnId), part(last, reply), end(last, tokens(100, 10)));
    for (const path of this.#tracked)
      this.#log(
        place,
        native('file_history.checkpoint', { phase: 'end', entries: { [path]: this.#copy(place, path) } }),
      );
    this.#tracked.clear();
    this.#log(place, native('turn.ended', { reason: 'completed' }));
  }

  undo(session = 'one') {
    this.#log({ session, agent: 'main' }, native('context.undo', { count: 1 }));
  }

  fork(from, session, { marked = true } = {}) {
    cpSync(this.folderOf(from), this.folderOf(session), { recursive: true });
    const { agents } = this.#setState(session, () => ({ id: session, forkedFrom: from }));
    if (marked) for (const agent of Object.keys(agents)) this.#log({ session, agent }, native('forked'));
  }

  folderOf(session = 'one') {
    return join(this.home, 'sessions', 'wd_shop_e828acfc792e', session);
  }

  wireOf(session = 'one', agent = 'main') {
    return join(this.folderOf(session), 'agents', agent, 'wire.jsonl');
  }

  blame(path, options) {
    return blameFile({ file: resolve(this.dir, path), from: [this.home], ...options });
  }

  /** For each line, the prompt that is credited with it, or null. */
  async prompts(path, options) {
    return (await this.blame(path, options)).lines.map(({ editedBy }) => editedBy && editedBy.prompt);
  }

  log(options) {
    return logCommits({ directory: this.dir, from: [this.home], ...options });
  }

  #spawn(command, cwd) {
    const who = (role) => ({
      [`GIT_${role}_NAME`]: 'Dev',
      [`GIT_${role}_EMAIL`]: 'dev@example.com',
      [`GIT_${role}_DATE`]: `${Math.floor(this.now / 1000)} +0000`,
    });
    const quiet = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1', GIT_EDITOR: 'true' };
    const env = { PATH: process.env.PATH, LANG: 'C.UTF-8', ...quiet, ...who('AUTHOR'), ...who('COMMITTER') };
    return spawnSync('bash', ['--norc', '-c', command], { cwd, env, encoding: 'utf8' });
  }

  #setState(session, change) {
    const file = join(this.folderOf(session), 'state.json');
    const before = existsSync(file) ? readJson(file) : { id: session, createdAt: this.now, agents: {} };
    const state = { ...before, ...change(before) };
    write(file, JSON.stringify(state));
    return state;
  }

  #log({ session, agent, cwd }, ...records) {
    const wire = this.wireOf(session, agent);
    if (!existsSync(wire)) {
      const own = { [agent]: agent === 'main' ? {} : { parentAgentId: 'main' } };
      this.#setState(session, ({ agents }) => ({ cwd: this.recorded ?? cwd, agents: { ...agents, ...own } }));
      write(wire, journal(metadata({ created_at: this.now })));
    }
    appendFileSync(wire, journal(records.map((record) => ({ ...record, time: (this.now += 7) }))));
  }

  #step(place, made) {
    const [uuid, { name, args }] = [`s${++this.#serial}`, made];
    this.#log(place, begin(uuid, 1, place.turnId), request(`${place.turnId}.1`));
    if (this.fileHistory && (name === 'Edit' || name === 'Write') && !this.#tracked.has(args.path)) {
      this.#tracked.add(args.path);
      const entry = this.#copy(place, args.path);
      this.#log({ ...place, agent: 'main' }, native('file_history.tracked', { path: args.path, entry }));
    }
    this.#log(place, call(uuid, `c-${uuid}`, name, args));
    const { output, ...fields } = made.answer ?? this.#run(place, made, `c-${uuid}`);
    if (output !== undefined) this.#log(place, result(`c-${uuid}`, output, fields), end(uuid, tokens(100, 10)));
  }

  #copy({ session, cwd }, path) {
    if (!existsSync(resolve(cwd, path))) return { key: null };
    const [bytes, key] = [readFileSync(resolve(cwd, path)), `file-history/${sha256(path)}@v${++this.#serial}`];
    write(join(dirname(this.wireOf(session)), key), bytes);
    return { key, contentHash: sha256(bytes), size: bytes.length };
  }

  /** The tools, as Kimi Code 2.1.0 words their results. */
  #run(place, { name, args, calls }, callId) {
    if (name === 'Agent') return this.#subagent(place, calls, callId);
    if (name === 'Bash') {
      const { status, stdout, stderr } = this.#spawn(args.command, place.cwd);
      if (status === 0) return { output: stdout + stderr || 'Command executed successfully.' };
      return { output: `${stdout}${stderr}Command failed with exit code: ${status}.`, isError: true };
    }
    const file = resolve(place.cwd, args.path);
    const raw = existsSync(file) ? readFileSync(file, 'utf8') : '';
    const isCrlf = raw.includes('\r\n') && !/(?<!\r)\n/.test(raw);
    const text = isCrlf ? raw.replaceAll('\r\n', '\n') : raw;
    if (name === 'Read') return readResult(text, args);
    if (name === 'Write') {
      write(file, (args.mode === 'append' ? raw : '') + args.content);
      return { output: `Wrote ${Buffer.byteLength(args.content)} bytes to ${args.path}` };
    }
    const parts = text.split(args.old_string);
    const count = parts.length - 1;
    if (count === 0 || (count > 1 && !args.replace_all)) return { output: 'old_string not found', isError: true };
    const after = parts.join(args.new_string);
    write(file, isCrlf ? after.replaceAll('\n', '\r\n') : after);
    return { output: `Replaced ${count} occurrence${count === 1 ? '' : 's'} in ${args.path}` };
  }

  #subagent(place, calls, parentToolCallId) {
    const child = { ...place, agent: `agent-${++this.#serial}`, turnId: '0' };
    this.#log(place, native('subagent.spawned', { subagentId: child.agent, parentToolCallId, parentAgentId: 'main' }));
    this.#log(child, prompt('Do your part.', { kind: 'system_trigger', name: 'subagent' }));
    for (const each of calls) this.#step(child, each);
    return { output: `agent_id: ${child.agent}\nstatus: completed\n\n[summary]\nDone.` };
  }
}

function readResult(text, { line_offset: first = 1, n_lines: count = 1000 }) {
  const all = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  const shown = all.slice(first - 1, first - 1 + count).map((line, index) => `${first + index}\t${line}`);
  return {
    output: shown.join('\n'),
    note: `<system>${shown.length} lines read from file starting from line ${first}. Total lines in file: ${all.length}.</system>`,
  };
}
