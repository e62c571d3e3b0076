// The other agents: where each comes from, how it is pointed at the scripted model, and how it takes one prompt.
import { HOME, MOCK_PORT } from '../context.mjs';
import { installPackage } from '../install.mjs';

const MOCK = `http://127.0.0.1:${MOCK_PORT}`;
/** The name that each agent is set to ask for. A hand-off must not change it. */
export const MODEL = 'claude-sonnet-4-5';

/** `once` turns the words of the command that `resume` gives into those for a single prompt. */
export const AGENTS = {
  'claude-code': {
    program: 'claude',
    spec: '@anthropic-ai/claude-code@2.1.358',
    binary: `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`,
    env: { ANTHROPIC_BASE_URL: MOCK, ANTHROPIC_AUTH_TOKEN: 'unused', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    files: (cwd) => ({
      '.claude/settings.json': JSON.stringify({ model: MODEL }),
      '.claude.json': JSON.stringify({
        hasCompletedOnboarding: true,
        projects: { [cwd]: { hasTrustDialogAccepted: true } },
      }),
    }),
    once: (words, prompt) => [...words, '--print', prompt],
  },
  codex: {
    program: 'codex',
    spec: '@openai/codex@0.177.3',
    binary: 'node_modules/@openai/codex/bin/codex.js',
    files: (cwd) => ({
      '.codex/config.toml': `
model = "${MODEL}"
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "${MOCK}/v1"
wire_api = "responses"

[projects."${cwd}"]
trust_level = "trusted"
`,
    }),
    once: ([program, ...words], prompt) => [program, 'exec', ...words, prompt],
  },
  opencode: {
    program: 'opencode',
    spec: 'opencode-ai@1.19.5',
    binary: `node_modules/opencode-linux-${process.arch}/bin/opencode`,
    env: { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1', npm_config_offline: 'true' },
    files: () => ({
      '.config/opencode/opencode.json': JSON.stringify({
        model: `mock/${MODEL}`,
        autoupdate: false,
        provider: {
          mock: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${MOCK}/v1`, apiKey: 'unused' },
            models: { [MODEL]: { modalities: { input: ['text', 'image'], output: ['text'] } } },
          },
        },
      }),
    }),
    once: ([program, ...words], prompt) => [program, 'run', ...words, '--model', `mock/${MODEL}`, ...prompt.split(' ')],
  },
};

const placeOf = (name) => `${HOME}/.local/${name}`;

/** What a scenario needs in order to run them. */
export const withAgents = (scenario) => {
  const agents = Object.entries(AGENTS);
  const installed = agents.map(([name, { spec, binary }]) => [
    placeOf(name),
    installPackage(`${name}-${spec.split('@').at(-1)}`, spec, binary),
  ]);
  return {
    ...scenario,
    mounts: { ...Object.fromEntries(installed), ...scenario.mounts },
    env: Object.assign({ NO_PROXY: '127.0.0.1,localhost' }, ...agents.map(([, { env }]) => env)),
    run(c, model) {
      for (const [name, { program, binary, files }] of agents) {
        c.sh(`ln -s ${placeOf(name)}/${binary} ~/bin/${program}`);
        for (const [path, text] of Object.entries(files(c.cwd))) c.write(`${HOME}/${path}`, text);
      }
      return scenario.run(c, model);
    },
  };
};
