// A line keeps its writer when only its layout changes. checks/formatters.test.js has Ruff and gofmt.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from './support/files.js';
import { checkFormatter } from './support/formatters.js';
import { edit, linesText, overwrite, read, Shop } from './support/shop.js';

describe('Prettier', () => {
  checkFormatter({
    path: 'cart.ts',
    command: `"${process.execPath}" "${join(ROOT, 'node_modules/prettier/bin/prettier.cjs')}" --no-config --write cart.ts`,
    first: linesText(
      "import {priceOf,weightOf} from './catalogue'",
      "export type Status = 'waiting for payment' | 'packed in the store' | 'on its way to you' | 'delivered'",
      "export const LIMITS = {'parcel': 0XFF, 'letter': .5, 'pallet': 1E3}",
      'export function totalPrice( items, voucher )',
      '{',
      '    const prices = items.filter(item => item.inStock).map(item => priceOf(item, voucher)).filter(Boolean)',
      '    if(prices.length===0){ return 0 }',
      '    return (prices.reduce((sum,price)=>sum+price,',
      '        0))',
      '}',
    ),
    second: linesText(
      'export function shippingCost(items,',
      '                             country) {',
      "\tconst label = 'the customer\\'s parcel'",
      '\tconst surcharge = 17',
      '\tconst isFree = country.isDomestic && items.length > 3 || country.hasAgreement && weightOf(items) < LIMITS.parcel',
      '\tswitch(country.zone){case 1: return surcharge; default: break}',
      '\treturn isFree ? {label, cost: 0, carrier: country.cheapestCarrier} : {label, cost: surcharge + weightOf(items) % 7}',
      '}',
    ),
    person: linesText('export function refundOrder(items){', '    if(items.length===0){ return 0 }', '}'),
    changed: ['17', '1234'],
  });
});

/** The agent writes `before` between two lines, and the person makes `after` of it. Gives the writers of `after`. */
async function writersAfter(before, after) {
  const framed = (lines) => linesText('openWarehouse(north);', ...lines, 'closeWarehouse(north);');
  const shop = new Shop();
  shop.turn('Write it', [overwrite('stock.js', framed(before))]);
  shop.type('stock.js', framed(after));
  return (await shop.prompts('stock.js')).slice(1, -1);
}

test.each([
  ['a name', ['reserve(parcel, amount);'], ['  reserve(parcel, quantity)']],
  ['a number', ['const retries = 3;'], ['const retries = 30']],
  ['the space within a string', ["greet('dear customer');"], ['greet("dear  customer")']],
  ['an operator', ['const ready = packed && paid;'], ['const ready = packed || paid']],
  ['the order of operators', ['const price = net + tax * amount;'], ['const price = (net + tax) * amount;']],
  ['a call', ['const carrier = cheapest;'], ['const carrier = cheapest();']],
  ['a dropped argument', ['reserve(parcel, amount);'], ['reserve(parcel);']],
  ['a comment sign', ['reserve(parcel, amount);'], ['// reserve(parcel, amount);']],
])("a line in which the person changed %s is the person's", async (_, before, after) => {
  expect(await writersAfter(before, after)).toEqual([null]);
});

test("a line that joins the agent's words with the person's is not the agent's", async () => {
  expect(
    await writersAfter(['reserve(', '  parcel,', '  amount,', ');'], ['reserve(parcel, amount, urgent);']),
  ).toEqual([null]);
});

test.each([
  ['an edit', (before, after) => [edit('stock.js', before, after)]],
  ['a rewrite', (_, after) => [read('stock.js'), overwrite('stock.js', after)]],
])("an agent that only lays the person's lines out in %s has not written them", async (_, calls) => {
  const before = linesText("reserve( parcel,'north' )", 'dispatch(parcel)');
  const after = linesText('reserve(', '  parcel,', '  "north",', ');', 'dispatch(parcel, courier);');
  const shop = new Shop({ files: { 'stock.js': before } });
  shop.turn('Tidy up', calls(before, after));
  expect(await shop.prompts('stock.js')).toEqual([null, null, null, null, 'Tidy up']);
});

test('a new indentation does not pair lines with their twins in another function', async () => {
  const twins = ['reportInvalidAddress(address);', 'suggestAnotherAddress(address);'];
  const file = (step) =>
    linesText(
      ...['function checkStreet(address) {', `${step}if (!address.street) {`],
      ...[...twins, 'return;'].map((line) => step + step + line),
      ...[`${step}}`, '}', 'function checkTown(address) {'],
      ...['count++;', ...twins, 'return;'].map((line) => step + line),
      '}',
    );
  const shop = new Shop({ files: { 'address.js': file('  ') } });
  shop.turn('Indent it', [read('address.js'), overwrite('address.js', file('    '))]);
  expect(new Set(await shop.prompts('address.js'))).toEqual(new Set([null]));
});

test.each([
  [3, ['First', 'Second']],
  [300, [null, null]],
])('of twice %i lines that are joined and wrapped again, none goes to the other writer', async (count, expected) => {
  const calls = (name) => Array.from({ length: count }, (_, index) => `${name}Parcel(${index}, warehouse);\n`).join('');
  const [first, second] = [calls('reserve'), calls('dispatch')];
  const shop = new Shop();
  shop.turn('First', [overwrite('stock.js', first)]);
  shop.turn('Second', [edit('stock.js', first, first + second)]);
  for (const separator of ['\n', ' ', '\n\t']) {
    shop.type('stock.js', (first + second).replaceAll('\n', separator).trimEnd());
    shop.commit();
  }
  expect(await shop.prompts('stock.js')).toEqual(expected.flatMap((writer) => Array(count).fill(writer)));
});
