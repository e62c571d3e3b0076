// Ways to drive a Kimi Code process: `kimi -p`, `kimi acp`, the local server behind `kimi web`, and the terminal UI.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

export async function until(what, check, timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await sleep(50);
  }
}

export class Process {
  output = '';

  constructor(command, args, options) {
    this.child = spawn(command, args, options);
    for (const stream of [this.child.stdout, this.child.stderr])
      stream.on('data', (data) => {
        this.output += data;
      });
    this.exited = once(this.child, 'exit').then(([code, signal]) => code ?? signal);
  }

  stop(signal) {
    this.child.kill(signal);
    return this.exited;
  }
}

/** A client for `kimi acp`. It never answers permission requests, so use it in a mode that makes none. */
export class Acp {
  #pending = new Map();
  #nextId = 1;

  constructor(process, note) {
    Object.assign(this, { process, note });
    createInterface({ input: process.child.stdout }).on('line', (line) => this.#receive(JSON.parse(line)));
  }

  #send(message) {
    this.process.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  }

  #receive(message) {
    if (!message.method) this.#pending.get(message.id)?.(message.result ?? { error: message.error });
  }

  call(method, params) {
    const id = this.#nextId++;
    this.#send({ id, method, params });
    return new Promise((resolve) => this.#pending.set(id, resolve));
  }

  async open(cwd) {
    await this.call('initialize', { protocolVersion: 1, clientCapabilities: {} });
    const result = await this.call('session/new', { cwd, mcpServers: [] });
    if (result.error) throw new Error(JSON.stringify(result.error));
    return (this.sessionId = result.sessionId);
  }

  mode(modeId) {
    this.note('mode', { modeId });
    return this.call('session/set_mode', { sessionId: this.sessionId, modeId });
  }

  async prompt(text, ...parts) {
    const action = this.note('prompt', { via: 'acp', text, attachments: parts.length });
    const result = await this.call('session/prompt', {
      sessionId: this.sessionId,
      prompt: [{ type: 'text', text }, ...parts],
    });
    action.result = result.stopReason ?? result.error;
  }

  async close() {
    await sleep(300);
    this.process.child.stdin.end();
    await Promise.race([this.process.exited, sleep(5000).then(() => this.process.stop('SIGTERM'))]);
  }
}

/** A client for the local server. Every method acts on the current session; `use` picks another by label. */
export class Server {
  constructor(process, base, token, context) {
    Object.assign(this, { process, base, token, context });
  }

  async api(method, path, body) {
    const response = await fetch(`${this.base}/api/v1${path}`, {
      method,
      body: body && JSON.stringify(body),
      headers: { authorization: `Bearer ${this.token}`, ...(body && { 'content-type': 'application/json' }) },
    });
    const result = await response.json();
    if (result.code !== 0) throw new Error(`${method} ${path}: ${JSON.stringify(result)}`);
    return result.data;
  }

  /** Stores a file that a prompt can then attach, and returns its description. */
  async upload(name, type, bytes) {
    const body = new FormData();
    body.append('file', new Blob([bytes], { type }), name);
    const headers = { authorization: `Bearer ${this.token}` };
    const result = await (await fetch(`${this.base}/api/v1/files`, { method: 'POST', body, headers })).json();
    if (result.code !== 0) throw new Error(`upload of ${name}: ${JSON.stringify(result)}`);
    return result.data;
  }

  get(path) {
    return this.api('GET', `/sessions/${this.context.sessionId}${path}`);
  }

  post(path, body = {}) {
    return this.api('POST', `/sessions/${this.context.sessionId}${path}`, body);
  }

  use(label) {
    this.context.use(label);
  }

  async open(label, config = {}, cwd = this.context.cwd) {
    this.context.use(label, (await this.api('POST', '/sessions', { metadata: { cwd } })).id);
    await this.configure({ model: 'mock/coder', permission_mode: 'yolo', ...config });
  }

  /** Posts to a session route and notes it in the ground truth. */
  act(kind, path, body = {}) {
    this.context.note(kind, body);
    return this.post(path, body);
  }

  configure(agent_config) {
    return this.act('configure', '/profile', { agent_config });
  }

  submit(text, { parts = [], ...options } = {}) {
    this.context.note('prompt', { via: 'server', text, attachments: parts.length, ...options });
    return this.post('/prompts', { content: [{ type: 'text', text }, ...parts], ...options });
  }

  async prompt(text, options) {
    await this.submit(text, options);
    await this.idle();
  }

  /** Waits until no turn, task or model request has been running for a moment. */
  async idle() {
    let quiet = 0;
    await until(
      'an idle session',
      async () => {
        const session = await this.get('');
        const busy = session.busy ?? !['idle', 'aborted'].includes(session.status);
        quiet = busy || this.context.model.requests.some((r) => r.outcome === 'open') ? 0 : quiet + 1;
        return quiet >= 10;
      },
      120_000,
    );
  }

  async compact(instruction) {
    const before = this.context.model.requests.length;
    await this.act('compact', ':compact', { instruction });
    await this.context.request(before + 1);
    await this.idle();
  }

  async fork(label, path = ':fork') {
    this.context.note('fork', { into: label, route: path });
    this.context.sessions[label] = (await this.post(path)).id;
  }

  async approve(decision) {
    const pending = await until('an approval', async () => (await this.get('/approvals?status=pending')).items[0]);
    this.context.note('approval', { toolCallId: pending.tool_call_id, ...decision });
    await this.post(`/approvals/${pending.approval_id}`, decision);
  }

  async answer(answers) {
    const pending = await until('a question', async () => (await this.get('/questions?status=pending')).items[0]);
    await this.act('answer', `/questions/${pending.question_id}`, { answers: answers(pending.questions) });
  }

  async close() {
    await sleep(300);
    await Promise.race([this.process.stop('SIGINT'), sleep(10_000).then(() => this.process.stop('SIGKILL'))]);
  }
}

/** The terminal UI, in a tmux server of its own. */
export class Tui {
  output = '';

  constructor(context, name = 'tmux') {
    Object.assign(this, { context, name });
  }

  #tmux(...args) {
    const { cwd, env } = this.context;
    return execFileSync('tmux', ['-u', '-S', `${env.HOME}/.${this.name}.sock`, ...args], {
      cwd,
      env,
      encoding: 'utf8',
    });
  }

  screen() {
    return (this.output = this.#tmux('capture-pane', '-p').trimEnd());
  }

  waitFor(pattern) {
    return until(String(pattern), () => pattern.test(this.screen()), 40_000);
  }

  start(command) {
    this.#tmux('new-session', '-d', '-x', '140', '-y', '70', ...command);
  }

  kill() {
    this.#tmux('kill-server');
  }

  /** Starts Kimi, and waits until it takes input. */
  async open(command) {
    this.start(command);
    await this.waitFor(/context: |Trust this folder/);
    if (/Trust this folder/.test(this.output)) {
      await sleep(500);
      if (!/❯ Trust/.test(this.screen())) await this.key('Up');
      await this.key('Enter');
      await this.waitFor(/context: /);
    }
    await sleep(1500);
  }

  async key(name) {
    this.#tmux('send-keys', name);
    await sleep(500);
  }

  /** Types a line and sends it with `key`; then waits for `requests` more model requests. */
  async enter(text, requests = 0, key = 'Enter') {
    const before = this.context.model.requests.length;
    this.context.note(/^[/!]/.test(text) ? 'command' : 'prompt', { via: 'tui', text, key });
    if (text.startsWith('!')) await this.key('!');
    this.#tmux('send-keys', '-l', text.replace(/^!/, ''));
    await sleep(600);
    await this.key(key);
    await this.context.request(before + requests).finally(() => this.screen());
    this.context.adoptSession();
  }

  async close() {
    this.screen();
    this.#tmux('send-keys', '-l', '/exit');
    await sleep(600);
    await this.key('Enter');
    await sleep(2500);
  }
}
