// `show --format patch`.
import { readPatch, renderPatch, type PatchOptions } from '../library/for-cli.js';
import { finish, printOrSave } from './output.js';

export async function showPatch(options: PatchOptions): Promise<void> {
  const { output } = options;
  await finish(await readPatch(options), {}, async (patch) => {
    const text = renderPatch(patch, { forTerminal: output === undefined && process.stdout.isTTY });
    return printOrSave([text], output);
  });
}
