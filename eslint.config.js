import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';
import { noCircles } from './scripts/lint-circles.mjs';

/** Each layer may import only those before it, less those that it must not know. docs/architecture.md says why. */
const LAYERS = {
  base: [],
  asr: [],
  redact: [],
  kimi: [],
  archive: ['kimi'],
  session: ['kimi', 'archive'],
  agents: ['kimi', 'archive'],
  catalog: [],
  query: ['kimi', 'archive'],
  ops: [],
  render: ['kimi', 'archive', 'catalog'],
  library: [],
  cli: [],
};
const ORDER = Object.keys(LAYERS);
const NO_NETWORK = { regex: '^(node:)?(https?|http2|net|tls|dgram|dns)$', message: 'The product works offline.' };
const NO_PROGRAMS = { regex: '^(node:)?child_process$', message: 'Only a few files of base/ start a program.' };

/** What a layer must not do with the modules that it may otherwise import. */
const RESTRICTIONS = {
  session: [{ regex: '^node:fs|/(in|out)put-file\\.js$', message: 'session/ knows records, not files.' }],
  query: [{ regex: '/output-file\\.js$', message: 'query/ returns data and writes nothing.' }],
  render: [{ regex: '^(\\.\\./)+(query|ops)/', allowTypeImports: true, message: 'render/ is given its data.' }],
};

/** A session's text before redaction. Everything else gets a session from `readSession`, which redacts and tells of damage. */
const RAW_TEXT = {
  selector: 'ImportSpecifier[imported.name=/^(?:readRawLanes|readUnredacted\\w+|readerOf|ContainerReader)$/]',
  message: 'Only the files that eslint.config.js lists may read a session without redacting it.',
};
const MAY_READ_RAW_TEXT = [
  'src/catalog/{raw,read-session,read-lane,secrets-scan,session-files,damage}.ts',
  'src/catalog/follow/live-session.ts',
  'src/catalog/{rows/row-job,rows/summary-text,home/lanes,edits/read-activity}.ts',
  'src/ops/export/convert.ts',
  'src/query/blame/{events,renames}.ts',
];

const OF_THE_SYSTEM = {
  selector:
    "MemberExpression[object.name='process'][property.name='platform'], ImportSpecifier[imported.name=/^(?:rename|rm|rmdir|unlink)(?:Sync)?$/]:matches(ImportDeclaration[source.value=/^node:fs/] > *)",
  message: 'Use base/system.ts, which has the differences between systems.',
};

const forbid = (layer, regex, message) => ({
  files: [`src/${layer}/**`],
  rules: {
    'no-restricted-imports': [
      'error',
      { patterns: [{ regex, message }, ...(RESTRICTIONS[layer] ?? []), NO_NETWORK, NO_PROGRAMS] },
    ],
  },
});

export default defineConfig(
  { ignores: ['dist', '.cache', 'demo-bundle'] },
  js.configs.recommended,
  { files: ['**/*.{js,mjs,cjs}'], languageOptions: { globals: globals.node } },
  { files: ['checks/page*.js'], languageOptions: { globals: globals.browser } },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { local: { rules: { 'no-circles': noCircles } } },
    rules: {
      'local/no-circles': 'error',
      'no-restricted-globals': ['error', 'fetch', 'WebSocket', 'XMLHttpRequest'],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { varsIgnorePattern: '^_', argsIgnorePattern: '^_' }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true, allowNullish: true }],
    },
  },
  {
    files: ['src/**/*.ts'],
    ignores: ['src/base/system.ts'],
    rules: { 'no-restricted-syntax': ['error', RAW_TEXT, OF_THE_SYSTEM] },
  },
  { files: MAY_READ_RAW_TEXT, rules: { 'no-restricted-syntax': ['error', OF_THE_SYSTEM] } },
  ORDER.slice(0, -2).map((layer, index) => {
    const banned = [...LAYERS[layer], ...ORDER.slice(index + 1)];
    return forbid(
      layer,
      `^(\\.\\./)+((${banned.join('|')})/|index\\.js)`,
      `${layer}/ must not import ${banned.join(', ')}.`,
    );
  }),
  forbid('library', '^\\.\\./cli/', 'The library does not know the command.'),
  forbid(
    'cli',
    '^\\.\\./(?!library/(?:for-cli|status-line)\\.js$|ops/hook/queue\\.js$|base/compiled-script\\.js$)',
    'The command uses only what library/for-cli.ts offers.',
  ),
  {
    files: ['src/base/git/run.ts', 'src/base/programs.ts', 'src/base/background.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '^\\.\\./\\.\\./', message: 'base/ imports no other layer.' }, NO_NETWORK] },
      ],
    },
  },
);
