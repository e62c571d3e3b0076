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

/** Finding a small JSON file as Node does takes longer than running a module. */
const inlineJson = {
  name: 'inline-json',
  transform: (code, id) =>
    code.replace(
      /createRequire\(import\.meta\.url\)\('(.*?\.json)'\)/g,
      (_, path) => `(${readFileSync(join(dirname(id), path), 'utf8')})`,
    ),
};

/** What every command needs, every reading command, and every command on a bundle. The rest is split by its users. */
const GROUPS = [
  // All that a hook needs before it returns.
  { name: 'system', priority: 4, test: /dist[\\/]base[\\/](?:system|user-folder)\./ },
  // All that the thread of digests needs.
  { name: 'input-file', priority: 3, test: /dist[\\/]base[\\/]input-file\./ },
  {
    name: 'core',
    priority: 2,
    test: /dist[\\/](?:asr[\\/](?:meta|profile)\.|base[\\/](?!worker|digest-thread|git|background|compiled-script|user-folder|programs|toml|flusher)|kimi[\\/](?!repair)|redact[\\/])/,
  },
  { name: 'catalog', priority: 1.5, test: /dist[\\/]catalog[\\/](?:catalog|damage|session-files)\./ },
  {
    name: 'views',
    priority: 1.2,
    test: /dist[\\/](?:catalog[\\/]rows[\\/]rows|query[\\/](?:choices|list|projects|settings)|agents[\\/]kimi|render[\\/]terminal[\\/]short-forms)\./,
  },
  { name: 'archive', priority: 1, test: /dist[\\/]archive[\\/](?:snapshot|writer)/ },
];

const isDependency = (id) => Object.keys(dependencies).some((name) => id === name || id.startsWith(`${name}/`));
const FOOTER_START = 'dist/cli/packed-footer.js';
const OUTPUT = {
  dir: 'dist',
  chunkFileNames: 'chunks/[name]-[hash].js',
  minifyInternalExports: false,
  // Every thread parses these as it starts. Names stay, for the sake of stack traces.
  minify: { compress: true, mangle: false },
};

export async function packModules() {
  await build({
    input: { index: 'dist/index.js', 'cli/main': 'dist/cli/main.js' },
    platform: 'node',
    // The chooser's library is thirty small files, which would take half as long to load as a whole `list` takes.
    external: (id, importer) =>
      (isDependency(id) && id !== '@inquirer/core') ||
      (id === './packed-footer.js' && basename(importer) === 'main.js'),
    makeAbsoluteExternalsRelative: false,
    plugins: [jobsAsChunks],
    output: { ...OUTPUT, codeSplitting: { groups: GROUPS } },
  });
  // Kimi runs the status line every second. So it is one script that can be kept compiled, and one small file to start it.
  const alone = { codeSplitting: false, minify: OUTPUT.minify, comments: { legal: true } };
  await build({
    input: 'dist/cli/footer.js',
    platform: 'node',
    external: (id) => isDependency(id) && id !== 'smol-toml',
    plugins: [inlineJson],
    treeshake: { moduleSideEffects: false },
    output: { ...alone, file: 'dist/cli/footer.cjs', format: 'cjs' },
  });
  await build({ input: FOOTER_START, platform: 'node', output: { ...alone, file: FOOTER_START } });
}
