import { plural } from '../../base/diagnostics.js';
import type { Paint } from '../../base/style.js';
import type { ValidationReport } from '../../ops/validate/validate.js';
import type { FileValidation } from '../../ops/validate/validate-file.js';
import { oneLine, placeOf, type Printout, type Screen } from './printout.js';

const MOST_SHOWN = 50;

export function validationText({ files, summary }: ValidationReport, { paint }: Screen): Printout {
  const { valid, errors, warnings } = summary;
  const verdict = `${valid ? paint('green', '✓ valid:') : paint('red', '✗ invalid:')} ${plural(summary.files, 'file')}, ${plural(errors, 'error')}, ${plural(warnings, 'warning')}`;
  const [native, others] = [files.filter((file) => file.native), files.filter((file) => !file.native)];
  const more = native.length > 1 ? ` (the same goes for ${plural(native.length - 1, 'more file')})` : '';
  const [first] = native;
  const advice = first
    ? [`${placeOf(first.file, null)}: ${paint('red', 'error:')} ${first.diagnostics[0]?.message}${more}`]
    : [];
  if (others.length === 0) return { data: advice };
  return { data: [...advice, ...others.flatMap((file) => findingLines(file, paint)), verdict] };
}

function findingLines({ file, diagnostics, errors, warnings }: FileValidation, paint: Paint): string[] {
  // Warnings must not crowd out an error.
  const errorsFirst = diagnostics.toSorted((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
  const chosen = new Set(errorsFirst.slice(0, MOST_SHOWN));
  const shown = diagnostics.filter((finding) => chosen.has(finding));
  const lines = shown.map(({ severity, requirement, code, line, pointer, message }) => {
    const label = paint(severity === 'error' ? 'red' : 'yellow', `${severity}:`);
    const text = oneLine(`${pointer && `${pointer}: `}${message}`);
    return `${placeOf(file, line)}: ${label} ${text} ${paint('dim', `[${requirement} ${code}]`)}`;
  });
  if (errors + warnings > chosen.size)
    lines.push(`${placeOf(file, null)}: … and ${errors + warnings - chosen.size} more; --json lists them`);
  return lines;
}
