// Digests of the compiled code, which stand in for version numbers of the cache, the streams and the redaction rules.
// Each covers what its roots import. Comments, layout and file names are left out, since they change no result.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import ts from 'typescript';

const RULE_ROOTS = ['kimi/redaction/redactor.js', 'kimi/redaction/files.js'];
const ROOTS = {
  all: ['index.js', 'library/status-line.js', 'library/catch-up.js'],
  streams: ['ops/export/convert.js', ...RULE_ROOTS],
  rules: RULE_ROOTS,
};

/** `dist` holds what the compilers wrote, before the modules are packed. */
export function buildDigests(dist, roots = ROOTS) {
  const modules = new Map();
  const digestOf = (name) => {
    const missing = roots[name].find((path) => !existsSync(join(dist, path)));
    if (missing) throw new Error(`${missing} is gone: name its successor in scripts/build-digests.mjs`);
    const hash = createHash('sha256');
    const paths = [...roots[name]];
    for (const path of paths) {
      if (!modules.has(path)) modules.set(path, readModule(dist, path));
      const { code, imports } = modules.get(path);
      for (const each of imports) if (!paths.includes(each)) paths.push(each);
      // An import counts by the place of its module in this walk, so that a renamed file gives the same digest.
      hash.update(code).update(`\0${imports.map((each) => paths.indexOf(each))}\0`);
    }
    return hash.digest('hex').slice(0, 12);
  };
  return Object.fromEntries(Object.keys(roots).map((name) => [name, digestOf(name)]));
}

/** A module's tokens, and the files that it imports, starts as a thread or loads as WebAssembly. */
function readModule(dist, path) {
  if (path.endsWith('.wasm')) return { code: readFileSync(join(dist, path)), imports: [] };
  // A checkout on Windows may have other line ends.
  const text = readFileSync(join(dist, path), 'utf8').replaceAll('\r\n', '\n');
  const options = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  const [tokens, imports] = [[], []];
  const visit = (node) => {
    const file = ts.isStringLiteral(node) && fileNamedBy(node, path);
    const children = node.getChildren();
    if (file) imports.push(file);
    else if (children.length > 0) children.forEach(visit);
    else tokens.push(node.getText());
  };
  visit(ts.createSourceFile(path, text, options, true));
  return { code: tokens.join(' '), imports };
}

function fileNamedBy({ text, parent }, from) {
  const callee = ts.isCallExpression(parent) ? parent.expression.getText() : undefined;
  if (callee === 'loadWasm') return `${text}.wasm`;
  const isImport = parent.moduleSpecifier !== undefined || callee === 'import' || callee === 'import.meta.resolve';
  return isImport && text.startsWith('.') ? posix.join(posix.dirname(from), text) : undefined;
}
