// A line keeps its writer when only its layout changes. checks/formatters.test.js has Ruff and gofmt.
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from './support/files.js';
import { checkFormatter } from './support/formatters.js';
import { edit, linesText, overwrite, read, Shop } from './support/shop.js';
import { describe, test } from './support/with-git.js';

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

const MEANINGS = [
  ['const net = total - fee - tax;', 'const net = total - (fee - tax);'],
  ['const name = await getUser().name;', 'const name = (await getUser()).name;'],
  ['allowed = not (is_admin and is_owner)', 'allowed = not is_admin and is_owner'],
  ['cursor.execute(sql, (user_id))', 'cursor.execute(sql, (user_id,))'],
  ['parcels.append((weight, volume))', 'parcels.append(weight, volume)'],
  ['weights = [(weigh(each) for each in parcels)]', 'weights = [weigh(each) for each in parcels]'],
  ['middle = (lowest + highest) // 2', 'middle = lowest + highest // 2'],
  ['const price = (isMember ? reduced : full) + 1;', 'const price = isMember ? reduced : full + 1;'],
  ['const kind = typeof (amount + 1);', 'const kind = typeof amount + 1;'],
  ['const isSet = (flags & URGENT) === 0;', 'const isSet = flags & URGENT === 0;'],
  ['const pattern = /foo,bar;baz/;', 'const pattern = /foo bar baz/;'],
  ['const pattern = /(parcel), letter/;', 'const pattern = /parcel,letter/;'],
  ['const [first, , second] = parcels;', 'const [first, second] = parcels;'],
  ['carriers = ["post" "courier"]', 'carriers = ["post", "courier"]'],
  ['let weights = [initial; 3];', 'let weights = [initial, 3];'],
];

test.each(MEANINGS)('`%s` and `%s` differ in more than layout', async (one, other) => {
  expect(await writersAfter([one], [other])).toEqual([null]);
  const shop = new Shop({ files: { 'stock.js': linesText(other) } });
  shop.turn('Fix it', [edit('stock.js', other, one)]);
  expect(await shop.prompts('stock.js')).toEqual(['Fix it']);
});

test.each([
  [['const share = price * amount / total'], ['const share = (price * amount) / total;']],
  [['type Parcel = {weight: number, label: string}'], ['type Parcel = { weight: number; label: string };']],
  [['const weigh = (parcel: Parcel): Grams => 1'], ['const weigh = (', '  parcel: Parcel,', '): Grams => 1;']],
  [['return isPacked && isPaid // so far'], ['return (', '  isPacked &&', '  isPaid', '); // so far']],
  [['from stock import reserve, dispatch'], ['from stock import (', '    reserve,', '    dispatch,', ')']],
])('%j and %j differ only in layout', async (before, after) => {
  expect(await writersAfter(before, after)).toEqual(after.map(() => 'Write it'));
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
