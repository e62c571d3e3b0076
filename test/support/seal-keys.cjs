// Notes the key of all that is sealed, by its nonce, so that a test can see into the caches.
const crypto = require('node:crypto');
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { createCipheriv } = crypto;
crypto.createCipheriv = (name, key, nonce) => {
  if (name === 'aes-256-gcm') notes.push([nonce.toString('hex'), key.toString('hex')]);
  return createCipheriv(name, key, nonce);
};
require('node:module').syncBuiltinESMExports();

const notes = (module.exports = []);
if (process.env.SEAL_KEYS)
  process.on('exit', () => writeFileSync(join(process.env.SEAL_KEYS, `${process.pid}.json`), JSON.stringify(notes)));
