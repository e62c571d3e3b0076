// `statusline`, as far as Kimi has to wait for it.
import { fstatSync, readFileSync, writeSync } from 'node:fs';
import { oneLine, readSettings, safeJson, statusLine, statusLineWriter, UsageError } from '../library/status-line.js';

export interface FooterFlags {
  format?: string;
  json?: boolean;
  config?: boolean;
}

export async function printFooter({ format, json, config }: FooterFlags): Promise<void> {
  const isForKimi = process.env.KIMI_CODE_STATUS_LINE === '1';
  try {
    const textOf = statusLineWriter(format, isForKimi && !process.env.NO_COLOR);
    const { file: _file, diagnostics: _warnings, ...settings } = config === false ? NONE : await readSettings();
    // A terminal would wait for input that nobody knows to type.
    const input = fstatSync(0).isCharacterDevice() ? '' : readFileSync(0, 'utf8');
    const line = await statusLine({ ...settings, input, config });
    // Setting up `process.stdout` takes longer than all the counting.
    writeSync(1, `${json ? safeJson(line, 2) : textOf(line)}\n`);
  } catch (error) {
    const message = oneLine((error as Error).message);
    // After a failure Kimi shows no message, and goes on showing the old figures as if they were current.
    if (isForKimi) return void writeSync(1, `kimi-asr: ${message}\n`);
    writeSync(2, `error: ${message}\n`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}

const NONE = { file: '', diagnostics: [] };
