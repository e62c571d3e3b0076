// Every library function is exported through this wrapper, so none can forget to check its options or clean its messages.
import { types } from 'node:util';
import { UsageError, type Diagnostic } from '../base/diagnostics.js';
import type { LaneOptions } from '../catalog/read-lane.js';
import type { RedactOptions } from '../redact/known.js';
import { checkOptions } from './check-options.js';
import type { OptionTable } from './options.js';

interface Signature {
  name: string;
  options?: OptionTable;
  /** Which argument holds the options. The first by default. */
  at?: number;
}

/** One call, with its options checked. */
interface Call {
  run: () => unknown;
  options: RedactOptions & Pick<LaneOptions, 'onDiagnostic'>;
  /** What the check found, which is reported with the call's own diagnostics. */
  warnings: Diagnostic[];
}

type Result = { diagnostics: Diagnostic[] } | undefined;

/** A function that reads files is `async`, or an `async` generator. Any other only formats a result, and has no messages. */
export function libraryFunction<F extends (...args: never[]) => unknown>(
  { name, options: table, at = 0 }: Signature,
  implementation: F,
): F {
  const prepare = (args: unknown[]): Call => {
    const warnings: Diagnostic[] = [];
    const options = table ? (args[at] = checkOptions(name, table, args[at], warnings)) : {};
    return { run: () => implementation(...(args as never[])), options, warnings };
  };
  const wrapped = types.isGeneratorFunction(implementation)
    ? async function* (...args: unknown[]) {
        const call = prepare(args);
        try {
          const result = yield* call.run() as AsyncGenerator<unknown, Result>;
          // A loop over a generator never sees its result, so the messages are handed over one by one.
          const { onDiagnostic = warnOf } = call.options;
          for (const entry of (await runWithSafeMessages({ ...call, run: () => result }))?.diagnostics ?? [])
            onDiagnostic(entry);
        } catch (error) {
          await runWithSafeMessages({
            ...call,
            run: () => {
              throw error;
            },
          });
        }
      }
    : types.isAsyncFunction(implementation)
      ? async (...args: unknown[]) => runWithSafeMessages(prepare(args))
      : (...args: unknown[]) => prepare(args).run();
  return Object.defineProperty(wrapped, 'name', { value: name }) as unknown as F;
}

function warnOf({ severity, code, file, line, message }: Diagnostic): void {
  if (severity !== 'notice') process.emitWarning(`${file}${line === null ? '' : `:${line}`}: ${message}`, { code });
}

async function runWithSafeMessages({ run, options, warnings }: Call): Promise<Result> {
  const { withSafeMessages } = await import('../catalog/safe-messages.js');
  return withSafeMessages(options, async () => {
    try {
      const result = (await run()) as Result;
      if (warnings.length > 0) result?.diagnostics.unshift(...warnings);
      return result;
    } catch (error) {
      if (error instanceof UsageError) error.diagnostics.unshift(...warnings);
      throw error;
    }
  });
}
