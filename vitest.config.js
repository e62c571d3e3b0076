import { defineConfig } from 'vitest/config';

const project = (name) => ({
  test: {
    name,
    include: [`${name}/**/*.test.js`],
    setupFiles: ['test/support/setup.js'],
    testTimeout: 120_000,
    hookTimeout: 300_000,
    // The build is tested as Node loads it, worker threads included.
    server: { deps: { external: [/\/dist\//] } },
  },
});

export default defineConfig({ test: { projects: [project('test'), project('checks')] } });
