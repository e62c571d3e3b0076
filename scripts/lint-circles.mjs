// An ESLint rule against import circles. Imports of types count too, which published rules leave out.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import ts from 'typescript';

const importsByFile = new Map();
const sourceOf = (from, specifier) => resolve(dirname(from), specifier.replace(/\.js$/, '.ts'));

function importsOf(file) {
  if (!importsByFile.has(file)) {
    const { importedFiles } = ts.preProcessFile(existsSync(file) ? readFileSync(file, 'utf8') : '');
    const local = importedFiles.filter(({ fileName }) => fileName.startsWith('.'));
    importsByFile.set(
      file,
      local.map(({ fileName }) => sourceOf(file, fileName)),
    );
  }
  return importsByFile.get(file);
}

/** The shortest chain of imports from one file to another. */
function chain(from, to) {
  const ways = new Map([[from, [from]]]);
  for (const [file, way] of ways) {
    if (file === to) return way;
    for (const next of importsOf(file)) if (!ways.has(next)) ways.set(next, [...way, next]);
  }
  return undefined;
}

export const noCircles = {
  create(context) {
    const check = (node) => {
      const specifier = node.source?.value;
      const way = specifier?.startsWith('.') && chain(sourceOf(context.filename, specifier), context.filename);
      if (way)
        context.report({ node, message: `Import circle: ${way.map((file) => relative('src', file)).join(' → ')}` });
    };
    return { 'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check };
  },
};
