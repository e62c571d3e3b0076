// Joins the compiled modules into a few chunks, behind the same two entry points. Node opens all of a graph's
// modules at once and in every thread, which is slow, and takes more files than a low limit allows.
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { build } from 'rolldown';

const { dependencies } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

/** A module that a thread loads by its URL must stay a file of that name, beside the chunk that names it. */
const jobsAsChunks = {
  name: 'jobs-as-chunks',
  transform(code, id) {
    for (const [, job] of code.matchAll(/import\.meta\.resolve\('\.\/([\w-]+\.js)'\)/g)) {
      const path = join(dirname(id), job);
      this.emitFile({
        type: 'chunk',
        id: path,
        fileName: `chunks/${basename(path)}`,
        preserveSignature: 'allow-extension',
      });
    }
  },
};

/** What every command needs, every reading command, and every command on a bundle. The rest is split by its users. */
const GROUPS = [
  // All that the thread of digests needs.
  { name: 'input-file', priority: 3, test: /dist[\\/]base[\\/]input-file\./ },
  {
    name: 'core',
    priority: 2,
    test: /dist[\\/](?:asr[\\/](?:meta|profile)\.|base[\\/](?!worker|digest-thread|git|background|user-folder|programs|toml|flusher)|kimi[\\/](?!repair)|redact[\\/])/,
  },
  { name: 'catalog', priority: 1.5, test: /dist[\\/]catalog[\\/](?:catalog|damage|session-files)\./ },
  {
    name: 'views',
    priority: 1.2,
    test: /dist[\\/](?:catalog[\\/]rows[\\/]rows|query[\\/](?:choices|list|projects|settings)|agents[\\/]kimi|render[\\/]terminal[\\/]short-forms)\./,
  },
  { name: 'archive', priority: 1, test: /dist[\\/]archive[\\/](?:snapshot|writer)/ },
];

export const packModules = () =>
  build({
    input: { index: 'dist/index.js', 'cli/main': 'dist/cli/main.js' },
    platform: 'node',
    external: (id) => Object.keys(dependencies).some((name) => id === name || id.startsWith(`${name}/`)),
    plugins: [jobsAsChunks],
    output: {
      dir: 'dist',
      chunkFileNames: 'chunks/[name]-[hash].js',
      minifyInternalExports: false,
      // Every thread parses these as it starts. Names stay, for the sake of stack traces.
      minify: { compress: true, mangle: false },
      codeSplitting: { groups: GROUPS },
    },
  });
