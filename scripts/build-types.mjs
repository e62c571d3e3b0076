// Joins the declarations that the library's exports need into one file, and deletes the others. A program's compiler
// checks every file that it is led to, and our inner types need @types/node.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import ts from 'typescript';

/** Each is the type of Node or the browser where the program has one, so that no program needs either. */
const HOST_TYPES = [
  'type Buffer = typeof globalThis extends { Buffer: { isBuffer(value: unknown): value is infer Type } } ? Type : Uint8Array;',
  'type AbortSignal = typeof globalThis extends { AbortSignal: { prototype: infer Type } } ? Type : unknown;',
];

export function buildTypes(dist) {
  const entry = resolve(dist, 'index.d.ts');
  const program = ts.createProgram([entry], { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const real = (symbol) => (symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));

  /** The name that each needed declaration has in the joined file. Two modules may have used the same one. */
  const names = new Map(exported.map((symbol) => [real(symbol), symbol.name]));
  const nameOf = (symbol) => {
    const taken = new Set(names.values());
    for (let count = 1; !names.has(symbol); count++) {
      const name = count === 1 ? symbol.name : `${symbol.name}${count}`;
      if (!taken.has(name)) names.set(symbol, name);
    }
    return names.get(symbol);
  };

  function textOf(statement) {
    const source = statement.getSourceFile().text;
    let [text, at] = ['', statement.getFullStart()];
    const replace = (start, end, by) => ([text, at] = [text + source.slice(at, start) + by, end]);
    const visit = (node) => {
      const symbol = ts.isIdentifier(node) ? real(checker.getSymbolAtLocation(node)) : undefined;
      if (node.kind === ts.SyntaxKind.ExportKeyword) replace(node.getStart(), node.end + 1, '');
      else if (symbol?.declarations?.some(statementOf)) replace(node.getStart(), node.end, nameOf(symbol));
      else ts.forEachChild(node, visit);
    };
    visit(statement);
    return (text + source.slice(at, statement.end)).replaceAll(/import\(["']\.[^"']*["']\)\./g, '').trim();
  }

  const statements = [...HOST_TYPES];
  for (const [symbol] of names) statements.push(...symbol.declarations.map(statementOf).map(textOf));
  for (const path of readdirSync(dist, { recursive: true })) if (path.endsWith('.d.ts')) rmSync(join(dist, path));
  const list = exported.map((symbol) => `${real(symbol).flags & ts.SymbolFlags.Value ? '' : 'type '}${symbol.name}`);
  writeFileSync(entry, `${statements.join('\n')}\nexport { ${list.join(', ')} };\n`);
}

/** The statement of a declaration at the top of a module. */
function statementOf(declaration) {
  const statement = ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
  return statement.parent && ts.isSourceFile(statement.parent) ? statement : undefined;
}
