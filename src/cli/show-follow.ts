// show --follow, which goes on until it is stopped.
import { loadFollower, UsageError, type RenderOptions, type TranscriptOptions } from '../library/for-cli.js';
import { printAll, printDiagnostics } from './output.js';

export async function follow(options: TranscriptOptions, style: RenderOptions): Promise<never> {
  const { GrowingText, readAndWatch } = await loadFollower();
  const [text, said] = [new GrowingText(style), new Set<string>()];
  let asked = options;
  for (;;) {
    const { changed, ...transcript } = await readAndWatch(asked).catch((error: unknown) => {
      if (asked === options || !(error instanceof UsageError)) throw error;
      throw new UsageError('the session has been deleted, or can no longer be read', error.diagnostics);
    });
    // A line that Kimi has not finished is no news while it works.
    const diagnostics = transcript.diagnostics.filter(({ code }) => code !== 'uncommitted-tail');
    printDiagnostics(diagnostics.filter((entry) => !said.has(JSON.stringify(entry))));
    for (const entry of diagnostics) said.add(JSON.stringify(entry));
    await printAll(text.news(transcript));
    // `last` or a title could come to mean another session.
    const { session, agentId, recordId } = transcript;
    const agent = agentId === 'main' ? '' : `/${agentId}`;
    asked = { ...options, ref: `${session.id}${agent}${recordId === undefined ? '' : `#${recordId}`}` };
    await changed();
  }
}
