import { defineConfig } from 'vitest/config';

const project = (name, files = `${name}/**/*.test.js`) => ({
  test: {
    name,
    include: [files],
    setupFiles: ['test/support/setup.js'],
    // Windows is slow to start a process and to touch a file.
    testTimeout: process.platform === 'win32' ? 600_000 : 120_000,
    hookTimeout: 300_000,
    // The build is tested as Node loads it, worker threads included.
    server: { deps: { external: [/\/dist\//] } },
  },
});

export default defineConfig({
  test: { projects: [project('test'), project('checks'), project('splits', 'checks/splits.long.js')] },
});
