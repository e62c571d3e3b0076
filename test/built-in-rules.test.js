// What the built-in rules find in commands, sentences, requests and settings, and what they leave. All values are made up.
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isDistinctive, mayHoldSecret } from '../dist/redact/words.js';
import { redactorWith } from './support/secrets.js';

function noise(length, leftOut = /[^A-Za-z\d]/g) {
  let text = 'e';
  while (text.length < length) text += createHash('sha512').update(text).digest('base64').replace(leftOut, '');
  return text.slice(0, length);
}
const hex = (length) => noise(length, /[^a-f\d]/g);
const UUID = [8, 4, 4, 4, 12].map(hex).join('-');
const PASSWORD = 'Fig7Harbour2x';
const MARKER = /\[REDACTED:[0-9a-f]{8,}\]/g;

/** Each text has `§` in the place of its secret. */
const each = (kind, secret, ...texts) => texts.map((text) => [kind, text, secret]);
const tokens = (kind, rest, ...prefixes) => prefixes.map((prefix) => [kind, 'Use § there.', prefix + rest]);

const FOUND = [
  ...each(
    'argument',
    PASSWORD,
    'mysql -u shop -p§ shop',
    "/usr/bin/mysqldump -h mysql --single-transaction -p'§' shop > dump.sql",
    'docker exec db mariadb -uroot -p§ -e "select 1; select 2"',
    'mysql.exe -e "select 1; select 2" \\\n  -p§',
    'tool sync --db-password "§" --verbose',
    'Run it with --password §.',
    "sshpass -p '§' ssh -p 2222 ops@db.example",
    'sshpass -p§ scp a b:',
    'curl -u ops:§ https://db.example',
    "curl -X POST -H 'Accept: a/b' --user 'ops:§' https://db.example",
    'curl -sSu "ops@example.com:§" https://db.example',
    'docker login -u ops -p § registry.example',
    'az login --service-principal -u app -p § --tenant t',
    'echo "§" | docker login -u ops --password-stdin',
    'echo § | sudo -S apt update',
    "echo 'ops:§' | sudo chpasswd",
    'redis-cli -h cache -a § ping',
    'redis-server --requirepass §',
    'port 6379\nrequirepass §\n',
    'redis-cli AUTH §',
    'net user ops § /add',
    'lftp -u ops,§ nas',
    'openssl enc -aes-256-cbc -k §',
    'FROM node\nENV DB_PASSWORD §',
    'mongosh -u ops -p § shop',
    'sqlcmd -S db -U sa -P "§"',
    'ldapsearch -x -D cn=ops -w §',
    'unzip -P § a.zip',
    '7z x a.7z -p§',
    'htpasswd -bc .htpasswd ops §',
    'smbclient //nas/a -U ops%§',
    'keytool -list -storepass §',
    'openssl pkcs12 -passin pass:§ -in a.p12',
    'aws configure set aws_secret_access_key §',
    'setx DB_PASSWORD "§"',
    "ConvertTo-SecureString '§' -AsPlainText -Force",
  ),
  ...each(
    'argument',
    'plumtorte',
    'mysql -uroot -p§',
    'redis-cli -h cache -a §',
    'sshpass -p § ssh a',
    'a --password=§',
  ),
  ...each('argument', 'plum torte!', 'mysql -p"§"', "a --password '§'"),
  ...each('argument', hex(32), 'vercel deploy --token §', 'a --api-key §', 'curl -u §: https://a.example'),
  ...each(
    'sentence',
    PASSWORD,
    'The password is §, so keep it out of Git.',
    'my password is "§".',
    'The password for the staging database is `§`',
    'Change the password to §.',
    'Log in as ops with password § and look around.',
    'user: ops, password: §, port: 5432',
    '**Password:** §',
    'Use § as the password.',
    'the pw is §',
    'The password I use is §',
    'Your new password is\n§',
    'Password - §',
    '密码 是 §',
    '密码我改成了§',
    '密码用 §',
    '数据库密码：§',
    '密码是§，请连接',
    '把密码改成 § 吧',
    '账号 ops 密码 §',
    '登录口令为“§”。',
    'password是§',
  ),
  ...each('sentence', 'p@ssw0rd!', 'The password is §'),
  ...each('sentence', '471108', 'The passcode is §.', '密码是§。'),
  ...each('sentence', 'plumtorte', '密码：§'),
  ...each('sentence', noise(32), 'My API key is §.', 'The token for staging is §', '密钥是§'),
  ...each(
    'assignment',
    hex(32),
    'curl -H "x-api-key: §" https://api.example',
    "curl -H 'PRIVATE-TOKEN: §' https://api.example",
    '> Ocp-Apim-Subscription-Key: §\r\n',
    'apiToken := "§"',
    'API_TOKEN := §',
    'db_pw = "§"',
    'var apiToken string = `§`',
    'api_key: str = "§"',
    "'client_secret' => '§',",
    'os.environ["API_KEY"] = "§"',
    'headers.set("X-Auth-Token", "§")',
    '{ "auth": "§" }',
  ),
  ...each(
    'assignment',
    PASSWORD,
    'curl -H "X-Auth-Token: §"',
    "curl -d 'password=§&a=1'",
    'helm install --set auth.rootPassword=§ db',
    'curl -H "apikey: §"',
    'mysql --user=shop --password=§ shop',
    '<password>§</password>',
    '<add key="SmtpPassword" value="§" />',
    '- name: DB_PASSWORD\n  value: "§"',
    "auth: { user: 'ops', pass: '§' }",
    'DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=§\n',
    '\x1b[32mDB_PASSWORD\x1b[0m=\x1b[33m§\x1b[0m\n',
    '\x1b[34;1m"password"\x1b[0m\x1b[1m:\x1b[0m \x1b[0;32m"§"\x1b[0m',
  ),
  ...[`pq-${UUID}`, UUID, `${noise(12)}_${noise(9)}-${noise(12)}`, noise(32, /[^A-Za-z]/g)].flatMap((key) =>
    each('assignment', key, 'BILLING_SERVICE_KEY=§\n', 'billing_key: "§"'),
  ),
  ...each('assignment', 'Zq81mWx4Lr7T', 'SERVICE_KEY=§'),
  ...each(
    'cookie',
    hex(26),
    'Cookie: theme=dark; PHPSESSID=§; lang=en-GB',
    '< set-cookie: id=§; Path=/; Max-Age=31536000',
    "curl -b 'a=§' x",
    '{"Cookie": "sid=§"}',
  ),
  ...each(
    'netrc',
    'plumtorte',
    'machine api.example login ops password §',
    '1\tmachine db\n2\t  login ops\n3\t  password §\n',
    'default login ops password §',
  ),
  ...each(
    'connection-string',
    'plumtorte',
    'Server=db;Database=shop;User Id=sa;Password=§;Encrypt=true',
    '"Driver={SQL};Uid=sa;Pwd={§};"',
    'use "Password=§;Host=db"',
    'jdbc:postgresql://db/shop?user=ops&password=§&ssl=true',
    'psql "host=db user=ops password=§ dbname=shop"',
    'sql.Open("mysql", "ops:§@tcp(db:3306)/shop")',
    'jdbc:oracle:thin:ops/§@db:1521',
  ),
  ...each(
    'connection-string',
    `${noise(40)}/${noise(45)}==`,
    'AccountName=shop;AccountKey=§;EndpointSuffix=a',
    'Endpoint=sb://a/;SharedAccessKeyName=b;SharedAccessKey=§',
  ),
  ...each(
    'sql-password',
    'plum torte',
    "CREATE USER 'ops'@'%' IDENTIFIED BY '§';",
    "alter role ops with login password '§';",
  ),
  ...each(
    'signed-url',
    hex(64),
    'https://a.example/b?X-Amz-Expires=60&X-Amz-Signature=§&x-id=Get',
    'https://a.example/send?access_token=§',
    'https://a.example/b?key=§',
  ),
  ...each(
    'signed-url',
    `${noise(20)}%2B${noise(22)}%3D`,
    'https://a.example/b?sv=2024&amp;sig=§',
    'https://a.example/b?Expires=1&Signature=§',
  ),
  ...each('authorization', btoa('ops:plum'), "[('Authorization', 'Basic §')]"),
  ...each('argument', noise(900), 'oc get pods --token §'),
  ...each('sentence', noise(900), 'The token is §'),
  ...each('assignment', UUID, '//registry.example/:_authToken=§'),
  ...each('url-password', hex(40), 'git clone https://§@git.example/shop.git'),
  ...each('webhook', noise(68), 'https://discord.com/api/webhooks/123456789012345678/§'),
  ...each('github-token', `ghp_${noise(36)}`, 'token\x1b[1m§\x1b[0m'),
  ...each('telegram-token', `1234567890:AA${noise(33)}`, 'https://api.telegram.org/bot§/getMe'),
  ...tokens('model-provider-key', noise(40), 'csk-', 'tvly-', 'pcsk_'),
  ...tokens('alibaba-key', noise(20), 'LTAI'),
  ...tokens('tencent-key', noise(32), 'AKID'),
  ...tokens('azure-key', noise(34), 'abc8Q~'),
  ...tokens('atlassian-token', noise(186), 'ATATT3'),
  ...tokens('databricks-token', hex(32), 'dapi'),
  ...tokens('digitalocean-token', hex(64), 'dop_v1_'),
  ...tokens('docker-token', noise(27), 'dckr_pat_'),
  ...tokens('mailchimp-token', '-us21', hex(32)),
  ...tokens('aws-key', noise(120), 'ABSKQmVk'),
  ...tokens('age-key', noise(58).toUpperCase(), 'AGE-SECRET-KEY-1'),
  ...tokens('volcengine-key', noise(43), 'AKLT'),
  ...tokens('nuget-token', noise(43, /[^a-z\d]/g), 'oy2'),
  ...tokens('resend-token', `${noise(8)}_${noise(24)}`, 're_'),
  ...tokens('notion-token', noise(46), 'ntn_'),
  ...tokens('pypi-token', noise(150), 'pypi-AgE'),
  ...tokens('sendgrid-token', `${noise(22)}.${noise(43)}`, 'SG.'),
  ...tokens('shopify-token', hex(32), 'shpat_'),
  ...tokens('supabase-token', hex(40), 'sbp_'),
  ...tokens('terraform-token', noise(67), `${noise(14)}.atlasv1.`),
  ...tokens('vault-token', noise(90), 'hvs.'),
];

function redact(value) {
  const cleaned = redactorWith().clean(Buffer.from(JSON.stringify({ value })));
  return cleaned && { value: JSON.parse(cleaned.bytes).value, kinds: cleaned.redaction.secrets };
}

describe('what is found', () => {
  test.each(FOUND)('%s in %j (%#)', (kind, around, secret) => {
    const text = around.replace('§', () => secret);
    const { value, kinds } = redact(text) ?? { value: text };
    expect([value.replace(MARKER, '§'), kinds]).toEqual([around, { [kind]: 1 }]);
    expect(redact(value), 'a second pass').toBeUndefined();
    expect(JSON.parse(redact(JSON.stringify({ text })).value).text, 'JSON in a string').toBe(value);
  });

  test('no escape hides a secret, and nor does its place in a long text', () => {
    const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
    fc.assert(
      fc.property(fc.constantFrom(...FOUND), fc.array(fc.nat(), { minLength: 1 }), ([, around, secret], places) => {
        const text = around.replace('§', () => secret);
        const chosen = new Set(places.map((place) => place % text.length).filter((at) => text[at] >= ' '));
        const body = [...text].map((one, at) => (chosen.has(at) ? escaped(one) : JSON.stringify(one).slice(1, -1)));
        const { bytes } = redactorWith().clean(Buffer.from(`{"value":"${body.join('')}"}`));
        expect(JSON.parse(bytes).value).toBe(redact(text).value);
      }),
      { numRuns: 1000 },
    );
    for (let before = 2 ** 18 - 30; before < 2 ** 18 + 2; before++)
      expect(redact(`${'文'.repeat(before)} redis-cli -a ${PASSWORD}`).kinds).toEqual({ argument: 1 });
  });

  test('a colour code inside a value leaves its marker the same', () => {
    const markersOf = (value) => redact(`DB_PASSWORD=${value}\n`).value.match(MARKER);
    expect(markersOf('Fig7\x1b[01;31mHarbour\x1b[m2x')).toEqual(markersOf(PASSWORD));
  });
});

test.each([
  'docker run -p 8080:80 nginx',
  'docker run --name mysql -p3306:3306 mysql:8',
  'docker run --name mongo -p 127.0.0.1:27017:27017 mongo',
  'docker login registry.example && docker run -p 8080:80 shop',
  'mkdir -p build/output2',
  'mysql -u root -p shop_development',
  'mysql -P3306 -p"$DB_PASSWORD" -p${PASS}',
  'find /var/lib -name mysql -print',
  'sshpass -f pw.txt ssh -p 222222 db',
  'curl -u "$USER:$TOKEN" https://a.example; curl -u user:password https://a.example',
  'docker run -u 1000:1000 curl',
  'git checkout -b feature=cart2024',
  'Pass --password before the name, or --password-file secrets2.txt.',
  '  --password string   The password\n  --password=PASSWORD\n  --token TOKEN',
  `aws logs tail --next-token ${noise(40)} arn:aws:secretsmanager:us-east-1:1:secret:ShopDb-a1b2c3d4e5`,
  "the library identified by 'name'",
  'The password is HS256-signed; the password is 401/403; password: process.env.PW2; fix password reset-flow2',
  'git log src/login -p main2',
  'PASSWORD_REGEX=^[a-z0-9]{8}$',
  "KMS_ID_KEY = 'fs.s3.cse.kms.keyId'; T.colonToken=c??lt(59),T.when",
  'psql --no-password shop2024',
  'docker build --secret id=npm,src=.npmrc .',
  'The password is expired. The password is required, and the password is SHA-256 hashed.',
  'The password is 8-64 characters. The password is base64-encoded. The password is argon2id.',
  'Move the password to config2.yaml, and send the password to user1@example.com.',
  'login({ user, password: password2 }); login({ password: user1.password, a: 1 })',
  'def check(password: Utf8String, password2=None)',
  'connect(host=host, user=user, password=password)',
  'The login page password field is empty. A machine learning password checker.',
  '密码是必填项，密码为8-20位，密码是 bcrypt 加密的，密码：123456位',
  "const labels = { 密码: 'Password' };",
  'Cookie: theme=dark; locale=zh-Hans-CN',
  'https://a.example/list?key=created_at_descending&code=INTERNAL_SERVER_ERROR',
  'SORT_KEY=created_at\nSTORAGE_KEY=shop-cart-items-v2',
  `idempotency_key: "${UUID}"`,
  'PWD=/tmp2024\nOLDPWD=C:\\work2024\n',
  '--- PASS: TestCart2Items (0.00s)\nPASS: test_cart_2\nbypass = "route66west"',
  "const fields = ['password', 'address2line'];",
  '<password>${env.DB_PASSWORD}</password>',
  'fw_update_firmware_from_server_v2 re_compiled_pattern_for_all_names2 secret_manager_client_options_v1',
  '\x1b[32mpassword\x1b[0m: \x1b[36mstring\x1b[0m;',
])('%j stays', (text) => {
  expect(redact(text)).toBeUndefined();
});

describe('a value that a rule found', () => {
  test.each([
    PASSWORD,
    'plum7-Harbour-41',
    'plum4711',
    'plum-torte-77',
    'admin123',
    'Admin@shop',
    'Summer.Rain',
    'correcthorsebattery',
    'correct-horse-battery-staple',
    UUID,
    hex(32),
    noise(32, /[^A-Za-z]/g),
  ])('spreads if it is like %s', (value) => {
    expect([isDistinctive(value), mayHoldSecret(`a ${value} b`)]).toEqual([true, true]);
  });

  test.each([
    'shop_development',
    'shop_development_2',
    'shop-staging-2026',
    'ShopDevelopment',
    'acme_billing_warehouse',
    'BILLING_WAREHOUSE',
    'orderService',
    'postgres16',
    'us-east-1',
    'development-secret',
    'db.internal:5432',
    'ops@example.com',
    '/run/secrets/db2',
    '2026-03-01T10:00:00Z',
    '1234567890',
  ])('does not spread if it is like %s', (value) => {
    expect(isDistinctive(value)).toBe(false);
  });

  test('is hidden where it is assigned, even if it does not spread', () => {
    expect(redact('DB_PASSWORD=shop_development').value.replace(MARKER, '§')).toBe('DB_PASSWORD=§');
  });
});
