// The public surface of a build, one fact a line. At a release: node test/support/api.js dist > test/api-report.txt
import { execFileSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { ROOT } from './files.js';

export const apiOf = (dist) => [...new Set([...libraryFacts(resolve(dist)), ...commandFacts(dist)])].sort();

function libraryFacts(dist) {
  const entry = join(dist, 'index.d.ts');
  const program = ts.createProgram([entry], {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
    types: ['node'],
    typeRoots: [join(ROOT, 'node_modules/@types')],
  });
  const checker = program.getTypeChecker();
  const real = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));
  const isOurs = (symbol) =>
    symbol?.declarations?.some((node) => resolve(node.getSourceFile().fileName).startsWith(dist));
  const publicSymbols = new Set(exported.map(real));
  const facts = [];

  const spelledAt = new Map();

  /** A type that is not exported is spelled out where it is first used, since its name may change. */
  function describe(path, type, above) {
    const symbol = type.aliasSymbol ?? type.symbol;
    const inner = (suffix, each) => describe(path + suffix, each, [...above, type]);
    if (above.length > 0 && publicSymbols.has(symbol)) facts.push(`${path}: ${symbol.name}`);
    else if (symbol?.name === 'Json') facts.push(`${path}: Json`);
    else if (spelledAt.has(type)) facts.push(`${path}: as ${spelledAt.get(type)}`);
    else if (type.isUnion()) for (const member of type.types) inner('', member);
    else if (checker.isTupleType(type)) checker.getTypeArguments(type).forEach((each, at) => inner(`[${at}]`, each));
    else if (checker.isArrayType(type)) inner('[]', checker.getTypeArguments(type)[0]);
    else if (type.isIntersection() || isOurs(type.symbol) || type.objectFlags & ts.ObjectFlags.Mapped) {
      if (above.length > 0) spelledAt.set(type, path);
      for (const field of checker
        .getPropertiesOfType(type)
        .filter(({ name }) => !name.startsWith('#') && !name.startsWith('__@'))) {
        if (field.declarations && !isOurs(field)) continue;
        inner(`.${field.name}${field.flags & ts.SymbolFlags.Optional ? '?' : ''}`, checker.getTypeOfSymbol(field));
      }
      for (const { type: value } of checker.getIndexInfosOfType(type)) inner('[key]', value);
      for (const signature of type.getCallSignatures()) {
        signature.parameters.forEach((parameter, at) => inner(`(${at})`, checker.getTypeOfSymbol(parameter)));
        inner('()', signature.getReturnType());
      }
    } else if (/^(?:Promise|Iterable|AsyncGenerator)$/.test(symbol?.name ?? ''))
      inner(`<${symbol.name}>`, checker.getTypeArguments(type)[0]);
    else if (!(type.flags & ts.TypeFlags.Undefined) || !path.endsWith('?'))
      facts.push(`${path}: ${checker.typeToString(type)}`);
  }

  for (const symbol of exported) {
    const isType = real(symbol).flags & ts.SymbolFlags.Type;
    facts.push(`export ${symbol.name}`);
    const type = isType ? checker.getDeclaredTypeOfSymbol(real(symbol)) : checker.getTypeOfSymbol(real(symbol));
    describe(symbol.name, type, []);
  }
  return facts;
}

function commandFacts(dist) {
  const help = (...args) =>
    execFileSync(process.execPath, [join(dist, 'cli/main.js'), ...args, '--help'], { encoding: 'utf8' });
  const commands = Array.from(help().matchAll(/^ {2}(?!help)([a-z]+) /gm), ([, name]) => name);
  return commands.flatMap((name) => [
    `command ${name}`,
    ...Array.from(help(name).matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)( <)?/gm)).flatMap(([, short, long, value]) =>
      [short, long].filter(Boolean).map((flag) => `command ${name} ${flag}${value ? ' <value>' : ''}`),
    ),
  ]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(apiOf(process.argv[2]).join('\n'));
