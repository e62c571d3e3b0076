// Puts the built kimi-asr on the path of a scenario.
import { fileURLToPath } from 'node:url';
import { HOME } from './context.mjs';

const project = fileURLToPath(new URL('..', import.meta.url));

export const withCommand = (scenario) => ({
  ...scenario,
  mounts: { [`${HOME}/.local/kimi-asr`]: project, ...scenario.mounts },
  env: { PATH: `${HOME}/bin:${HOME}/.local/node/bin:/usr/bin:/bin`, ...scenario.env },
  run(c, model) {
    c.sh('mkdir ~/bin && ln -s ~/.local/kimi-asr/dist/cli/main.js ~/bin/kimi-asr');
    return scenario.run(c, model);
  },
});
