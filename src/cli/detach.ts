// `export --hook --detach`, as far as Kimi has to wait for it. It never exits with 2, which Kimi would take for an order.
import { readFileSync } from 'node:fs';
import { queueExport } from '../ops/hook/queue.js';

export function detach(args: readonly string[]): void {
  try {
    const { session_id: id } = JSON.parse(readFileSync(0, 'utf8')) as { session_id?: unknown };
    if (typeof id !== 'string' || id === '') throw new SyntaxError();
    queueExport(id, args);
  } catch (error) {
    const isOfFile = (error as NodeJS.ErrnoException).path !== undefined;
    process.stderr.write(
      `error: ${isOfFile ? (error as Error).message : "--hook needs Kimi's JSON, with a session_id, on standard input"}\n`,
    );
    process.exitCode = 1;
  }
}
