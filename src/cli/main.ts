#!/usr/bin/env node
// Kimi waits for its hooks and its status line, so those calls are answered without loading the rest.
const args = process.argv.slice(2);
const isDetachedHook =
  args[0] === 'export' && args.includes('--hook') && args.includes('--detach') && !args.includes('--help');
const [isFooter, format] = /^statusline(?:\n--format[=\n](.*))?$/.exec(args.join('\n')) ?? [];

if (isDetachedHook) (await import('./detach.js')).detach(args.filter((arg) => arg !== '--detach'));
else if (isFooter) {
  await (await import('./packed-footer.js')).printFooter({ format });
  // The line is written, and Kimi would wait while Node tidies up.
  process.exit();
} else await import('./program.js');

export {};
