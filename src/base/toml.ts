import { UsageError } from './diagnostics.js';
import type { JsonObject } from './json.js';

export const SINGLE_QUOTES = 'put text that has a backslash in single quotes';

/** Throws `UsageError`, naming the line. */
export async function parseToml(file: string, text: string): Promise<JsonObject> {
  const { parse, TomlError } = await import('smol-toml');
  try {
    return parse(text.replace(/^\ufeff/, '')) as JsonObject;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the line, which may be a secret.
    const [cause = ''] = error.message.split('\n', 1);
    throw new UsageError(`${file}:${error.line}: ${cause}${cause.includes('escape') ? `; ${SINGLE_QUOTES}` : ''}`);
  }
}

/** A basic string of TOML is spelled as in JSON. */
export const tomlString = (text: string): string => JSON.stringify(text).replaceAll('\x7f', '\\u007f');
