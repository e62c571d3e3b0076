import type { Command } from 'commander';
import { terminal, validatePaths } from '../library/for-cli.js';
import { withJobs, withJson } from './options.js';
import { print, printJson, screen } from './output.js';

export function validateCommand(program: Command): void {
  const command = program
    .command('validate')
    .summary('check that an archive, or any ASR file, is well formed')
    .description(
      'Check an archive, or files in Agent Session Record (ASR) 0.1 from any program. Valid does not mean faithful (see verify) or safe to share.',
    )
    .argument('<path...>');
  withJson(withJobs(command)).action(async (paths: string[], { json, jobs }: { json?: boolean; jobs?: number }) => {
    const { files, summary } = await validatePaths(paths, { jobs });
    const { valid, errors, warnings } = summary;
    if (!valid) process.exitCode = 1;
    const [only] = files;
    if (json)
      await printJson(
        files.length === 1 && paths.length === 1 && only?.file === paths[0]
          ? { ...only, file: undefined }
          : { valid, errors, warnings, files, summary },
      );
    else await print(terminal.validationText({ files, summary }, screen));
  });
}
