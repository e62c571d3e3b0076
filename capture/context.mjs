// What a scenario gets: a small project, a Kimi home that points at the mock, the drivers and the ground-truth log.
import { execFileSync } from 'node:child_process';
import { existsSync, globSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Acp, Process, Server, Tui, until } from './drivers.mjs';
import { MockModel } from './mock.mjs';

export const HOME = '/home/dev';
export const MOCK_PORT = 8787;
const SERVER_PORT = 58627;

const config = ({ top = '', tables = '' }) => `
default_model = "mock/coder"
telemetry = false
${top}
${[
  ['mock', 'kimi', '/v1'],
  ['mock-openai', 'openai', '/v1'],
  ['mock-anthropic', 'anthropic', ''],
]
  .map(
    ([name, type, path]) => `
[providers.${name}]
type = "${type}"
base_url = "http://127.0.0.1:${MOCK_PORT}${path}"
api_key = "unused"`,
  )
  .join('\n')}
${[
  ['coder', 'mock', 'mock-coder-1'],
  ['fast', 'mock-openai', 'mock-fast-1'],
  ['sonnet', 'mock-anthropic', 'claude-sonnet-4-5'],
]
  .map(
    ([alias, provider, model]) => `
[models."mock/${alias}"]
provider = "${provider}"
model = "${model}"
max_context_size = 262144
capabilities = ["thinking", "image_in", "tool_use"]`,
  )
  .join('\n')}
${tables}
`;

const PROJECT = {
  'README.md': '# Shop\n\nA tiny shopping cart. Prices are in cents.\n',
  'package.json': '{ "name": "shop", "type": "module" }\n',
  'src/cart.js': 'export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n',
  'src/tax.js': 'export const RATE = 0.19;\n\nexport const withTax = (cents) => Math.round(cents * (1 + RATE));\n',
  'test.js':
    "import { total } from './src/cart.js';\n\nconst got = total([{ price: 250, quantity: 3 }]);\n" +
    "if (got !== 750) {\n  console.error(`FAIL total: expected 750, got ${got}`);\n  process.exit(1);\n}\nconsole.log('ok');\n",
};

export class Context {
  cwd = `${HOME}/shop`;
  kimiHome = `${HOME}/.kimi-code`;
  model = new MockModel();
  /** Session IDs by label. */
  sessions = {};
  actions = [];
  rewrites = [];
  processes = [];
  #journals = new Map();

  /** `kimis` maps `current` (and `old`, if given) to `{ entry, version }`. */
  constructor({ node, kimis, out, scenario }) {
    Object.assign(this, { node, kimis, out, scenario, kimi: kimis.current });
    this.env = {
      HOME,
      USER: 'dev',
      SHELL: '/bin/bash',
      LANG: 'C.UTF-8',
      TZ: 'UTC',
      PATH: `${dirname(node)}:/usr/bin:/bin`,
      KIMI_DISABLE_TELEMETRY: '1',
      KIMI_CODE_NO_AUTO_UPDATE: '1',
      KIMI_CLI_NO_AUTO_UPDATE: '1',
      KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START: '0',
      KIMI_CODE_MODEL_CATALOG_REFRESH_INTERVAL_MS: '0',
      KIMI_CODE_BASE_URL: `http://127.0.0.1:${MOCK_PORT}/managed`,
      HTTP_PROXY: `http://127.0.0.1:${MOCK_PORT}`,
      HTTPS_PROXY: `http://127.0.0.1:${MOCK_PORT}`,
      KIMI_LOOP_MAX_ATTEMPTS_PER_STEP: '3',
      ...scenario.env,
    };
  }

  async start() {
    this.write(`${HOME}/.gitconfig`, '[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n');
    this.initHome();
    for (const [path, text] of Object.entries({ ...PROJECT, ...this.scenario.files })) this.write(path, text);
    this.sh('git init -q && git add -A && git commit -qm "Initial commit"');
    this.model.session = 'first';
    this.model.onRequest = () => this.watchJournals();
    await this.model.listen(MOCK_PORT);
  }

  initHome() {
    this.write(`${this.kimiHome}/config.toml`, config(this.scenario.config ?? {}));
    this.write(`${this.kimiHome}/tui.toml`, '[upgrade]\nauto_install = false\n');
  }

  write(path, data) {
    const file = resolve(this.cwd, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, data);
  }

  sh(command) {
    return execFileSync('/bin/bash', ['-c', command], { cwd: this.cwd, env: this.env, encoding: 'utf8' });
  }

  atLeast(version) {
    return this.kimi.version.localeCompare(version, 'en', { numeric: true }) >= 0;
  }

  get sessionId() {
    return this.sessions[this.model.session];
  }

  get sessionDir() {
    return globSync(`${this.kimiHome}/sessions/*/${this.sessionId}`)[0];
  }

  /** Makes `label` the session that later actions and requests belong to. */
  use(label, id) {
    this.model.session = label;
    if (id) this.sessions[label] = id;
  }

  note(kind, details = {}) {
    this.watchJournals();
    const action = {
      kind,
      session: this.model.session,
      at: Date.now(),
      afterRequest: this.model.requests.length,
      ...details,
    };
    this.actions.push(action);
    return action;
  }

  /** Notes every journal whose earlier bytes are no longer a prefix of it, or that was replaced by another file. */
  watchJournals() {
    for (const file of globSync(`${this.kimiHome}/sessions/*/*/agents/*/wire.jsonl`)) {
      const now = { bytes: readFileSync(file), inode: statSync(file).ino };
      const before = this.#journals.get(file);
      const prefixKept = !before || now.bytes.subarray(0, before.bytes.length).equals(before.bytes);
      if (before && (!prefixKept || before.inode !== now.inode)) {
        this.rewrites.push({
          file: relative(this.kimiHome, file),
          afterAction: this.actions.length,
          prefixKept,
          bytesBefore: before.bytes.length,
        });
      }
      this.#journals.set(file, now);
    }
  }

  /** Waits for the `seq`-th model request, then a little longer so that its deltas reach Kimi. */
  async request(seq) {
    await until(`request ${seq}`, () => this.model.requests.length >= seq);
    await sleep(700);
  }

  /** Waits until a command has made this file in the project. */
  async file(path) {
    await until(path, () => existsSync(join(this.cwd, path)));
    await sleep(500);
  }

  spawn(...args) {
    const process = new Process(this.node, [this.kimi.entry, ...args], { cwd: this.cwd, env: this.env });
    this.processes.push(process);
    return process;
  }

  /** Runs any program to its end while the model answers, and throws if it fails. */
  async succeed([program, ...args], cwd = this.cwd) {
    const process = new Process(program, args, { cwd, env: this.env });
    this.processes.push(process);
    process.child.stdin.end();
    if ((await process.exited) !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${process.output}`);
    return process.output;
  }

  /** Gives the current label to the session that has none yet. */
  adoptSession() {
    const ids = globSync(`${this.kimiHome}/sessions/*/*/state.json`).map((file) => basename(dirname(file)));
    this.sessions[this.model.session] ??= ids.find((id) => !Object.values(this.sessions).includes(id));
  }

  /** Runs `kimi -p`, resuming the current session if it exists. `during` gets the running process. */
  async print(text, { args = [], during } = {}) {
    const action = this.note('prompt', { via: 'print', kimiVersion: this.kimi.version, text });
    const process = this.spawn(...(this.sessionId ? ['--session', this.sessionId] : []), ...args, '-p', text);
    process.child.stdin.end();
    await during?.(process);
    const watchdog = setTimeout(() => this.signal(process, 'SIGKILL'), 45_000); // 0.10 can fail to exit after background work.
    action.exit = await process.exited;
    clearTimeout(watchdog);
    this.adoptSession();
    return process;
  }

  signal(process, signal) {
    this.note('signal', { signal });
    return process.stop(signal);
  }

  async acp() {
    const acp = new Acp(this.spawn('acp'), this.note.bind(this));
    this.use(this.model.session, await acp.open(this.cwd));
    return acp;
  }

  async tui(...args) {
    const tui = new Tui(this);
    this.processes.push(tui);
    await tui.open([this.node, this.kimi.entry, ...args]);
    return tui;
  }

  async server() {
    const command = this.atLeast('0.28.0') ? ['web', '--no-open'] : ['server', 'run', '--foreground'];
    const process = this.spawn(...command, '--port', String(SERVER_PORT));
    const base = `http://127.0.0.1:${SERVER_PORT}`;
    await until('the server', () =>
      fetch(`${base}/api/v1/healthz`).then(
        () => true,
        () => false,
      ),
    );
    const tokenFile = `${this.kimiHome}/server.token`;
    return new Server(process, base, existsSync(tokenFile) ? readFileSync(tokenFile, 'utf8').trim() : '', this);
  }
}
