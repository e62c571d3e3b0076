import type { Command } from 'commander';
import { plural } from '../base/diagnostics.js';
import { validatePaths, type FileValidation } from '../index.js';
import { withJobs, withJson } from './options.js';
import { oneLine, paint, placeOf, print, printJson } from './output.js';

const MOST_SHOWN = 50;

export function validateCommand(program: Command): void {
  const command = program
    .command('validate')
    .summary('check streams or bundles from any producer')
    .description(
      'Check ASR 0.1 streams, annotation files, folders of them, or bundles. Valid does not mean faithful (see verify) or safe to share.',
    )
    .argument('<path...>');
  withJson(withJobs(command)).action(async (paths: string[], { json, jobs }: { json?: boolean; jobs?: number }) => {
    const { files, summary } = await validatePaths(paths, { jobs });
    const { valid, errors, warnings } = summary;
    if (!valid) process.exitCode = 1;
    const [only] = files;
    if (json)
      printJson(
        files.length === 1 && paths.length === 1 && only?.file === paths[0]
          ? { ...only, file: undefined }
          : { valid, errors, warnings, files, summary },
      );
    else {
      files.forEach(printFindings);
      print(
        `${valid ? paint('green', '✓ valid:') : paint('red', '✗ invalid:')} ${plural(summary.files, 'file')}, ${plural(errors, 'error')}, ${plural(warnings, 'warning')}`,
      );
    }
  });
}

function printFindings({ file, diagnostics, errors, warnings }: FileValidation): void {
  // Warnings must not crowd out an error.
  const chosen = new Set(
    diagnostics
      .toSorted((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'))
      .slice(0, MOST_SHOWN),
  );
  for (const { severity, requirement, code, line, pointer, message } of diagnostics.filter((finding) =>
    chosen.has(finding),
  )) {
    const label = paint(severity === 'error' ? 'red' : 'yellow', `${severity}:`);
    print(
      `${placeOf(file, line)}: ${label} ${oneLine(`${pointer && `${pointer}: `}${message}`)} ${paint('dim', `[${requirement} ${code}]`)}`,
    );
  }
  if (errors + warnings > chosen.size)
    print(`${placeOf(file, null)}: … and ${errors + warnings - chosen.size} more; --json lists them`);
}
