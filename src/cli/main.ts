#!/usr/bin/env node
// Kimi waits for its hooks, so that call is answered without loading the rest.
const args = process.argv.slice(2);
const isDetachedHook =
  args[0] === 'export' && args.includes('--hook') && args.includes('--detach') && !args.includes('--help');

if (isDetachedHook) (await import('./detach.js')).detach(args.filter((arg) => arg !== '--detach'));
else await import('./program.js');

export {};
