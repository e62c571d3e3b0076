// `show --format patch`.
import { readPatch, renderPatch, terminal, type PatchOptions } from '../index.js';
import { finish, printAll } from './output.js';

export async function showPatch(options: PatchOptions): Promise<void> {
  const { output } = options;
  await finish(await readPatch(options), {}, async (patch) => {
    const text = renderPatch(patch, { forTerminal: output === undefined && process.stdout.isTTY });
    await (output === undefined ? printAll([text]) : terminal.saveDocument([text], output));
    return output === undefined ? {} : terminal.savedText(output);
  });
}
