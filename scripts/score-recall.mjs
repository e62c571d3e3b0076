// Scores the built-in rules on the inputs that the tests of detect-secrets expect it to flag
// (https://github.com/Yelp/detect-secrets, Apache 2.0). They are read from a checkout with python3, and never kept.
// Usage: score-recall.mjs <checkout> [--misses]
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { kimiRedactor } from '../dist/kimi/redaction/redactor.js';
import { NOTHING_KNOWN } from '../dist/redact/known.js';

/** Prints the rows of a test file's tables as objects. It works out constants and tables, and runs no test. */
const READ_TABLES = `
import ast, base64, json, random, sys
tree = ast.parse(open(sys.argv[1], encoding='utf8').read())
scope, rows = {'base64': base64, 'randint': random.randint}, []
for node in tree.body:
    if isinstance(node, ast.Assign) or isinstance(node, ast.FunctionDef) and not node.decorator_list:
        exec(ast.unparse(node), scope)
for node in ast.walk(tree):
    if isinstance(node, ast.Call) and getattr(node.func, 'attr', '') == 'parametrize':
        names = [name.strip() for name in node.args[0].value.split(',')]
        if {'payload', 'line', 'file_content'} & set(names):
            rows += [dict(zip(names, row if len(names) > 1 else [row])) for row in eval(ast.unparse(node.args[1]), scope)]
print(json.dumps(rows))`;

/** These have no table of secrets: they test the scanner itself, public IP addresses, and a measure of entropy. */
const OTHER_TESTS = ['base_test.py', 'ip_public_test.py', 'high_entropy_strings_test.py'];

function inputsOf(file) {
  const rows = JSON.parse(execFileSync('python3', ['-c', READ_TABLES, file], { encoding: 'utf8', maxBuffer: 1 << 28 }));
  const flagged = rows.filter((row) => row.should_flag !== false && row.expected_secret !== null);
  const byText = new Map(flagged.map((row) => [row.payload ?? row.line ?? row.file_content, row.expected_secret]));
  return Array.from(byText, ([text, secret]) => ({ text, secret }));
}

/** Where the test names the secret, all of it must go. Elsewhere no run of 16 letters and digits may be left. */
function isFound({ text, secret }) {
  const left = kimiRedactor(NOTHING_KNOWN).text(text);
  if (secret === undefined) return left !== text && !/(?=[A-Za-z]*\d)[A-Za-z\d]{16}/.test(left);
  return ![secret.slice(0, 4), secret.slice(-4)].some((end) => left.includes(end));
}

const dir = join(process.argv[2], 'tests/plugins');
for (const name of readdirSync(dir).filter((each) => each.endsWith('_test.py') && !OTHER_TESTS.includes(each))) {
  const inputs = inputsOf(join(dir, name));
  const missed = inputs.filter((input) => !isFound(input));
  console.log(`${name.replace('_test.py', '')}: ${inputs.length - missed.length} of ${inputs.length}`);
  if (process.argv.includes('--misses'))
    for (const { text } of missed) console.log(`  ${JSON.stringify(text.slice(0, 140))}`);
}
