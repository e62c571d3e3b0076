// Real Ruff and gofmt, which must be on PATH, take no credit. test/blame-formatters.test.js has Prettier.
import { describe } from 'vitest';
import { checkFormatter } from '../test/support/formatters.js';
import { linesText } from '../test/support/shop.js';

describe('Ruff', () => {
  checkFormatter({
    path: 'cart.py',
    command: 'ruff format --isolated --no-cache cart.py',
    first: linesText(
      'from catalogue import price_of, weight_of, cheapest_carrier, surcharge_for_zone, vouchers_of_customer',
      "LIMITS={'parcel':0XFF,'letter':.5,'pallet':1E3}",
      'def total_price( items,voucher = None ):',
      "  '''The price of the items that are in stock.'''",
      '  prices = [price_of(item, voucher) for item in items if item.in_stock and not item.is_sample_for_testing]',
      '  if (len(prices)==0): return 0',
      '  return sum(prices) + \\',
      '      len(prices)**2',
    ),
    second: linesText(
      'def shipping_cost(items,',
      '                  country):',
      "\tlabel = f'the parcel for {country.name}'  #shown on the invoice",
      '\tsurcharge=17',
      "\tnote = 'the customer\\'s own'; weight = weight_of(items [1 :])",
      "\tassert country.is_domestic or country.has_agreement, 'we do not deliver to this country at present'",
      "\treturn {'label':label, 'note':note, 'cost':surcharge+weight, 'carrier':cheapest_carrier(country, weight)}",
    ),
    person: linesText('def refund_order(items) :', '   if (len(items)==0): return 0'),
    changed: ['17', '1234'],
  });
});

describe('gofmt', () => {
  checkFormatter({
    path: 'cart.go',
    command: 'gofmt -w cart.go',
    first: linesText(
      'package cart',
      'import ( "errors"; "strings" )',
      'type Item struct{',
      '  Name string `json:"name"`',
      '  PriceInCents int // without tax',
      '}',
      'const ParcelLimit=0XFF;',
      'func TotalPrice( items []Item )(int,error){',
      '  if (len(items)==0) { return 0,errors.New("the cart is empty") }',
      '  total:=0',
      '  for _,item:=range items { total+=item.PriceInCents }',
      '  return total,nil',
      '}',
    ),
    second: linesText(
      'func ShippingCost(items []Item,country string)int{',
      '    surcharge:=17',
      '    zones:=map[string]int{',
      '        "de":1,',
      '        "overseas":4,',
      '    }',
      '    switch (strings.ToLower(country)) {',
      '        case "local": return 0;',
      '    }',
      '    return surcharge*zones[country]+len( items )',
      '}',
    ),
    person: linesText('func RefundOrder(items []Item)int{', '  if (len(items)==0) { return 0 }', '  return 1', '}'),
    changed: ['17', '1234'],
  });
});
