// The two spellings of `_meta`: `"owner/name": value` in the registry profile, `"owner": {name: value}` in 0.1.
import { asObject, type Json, type JsonObject } from '../base/json.js';

export const PROFILES = ['registry', '0.1'] as const;
export type Profile = (typeof PROFILES)[number];

const keys: Record<string, Record<string, string>> = {};
/** A key that is joined anew for each record must be hashed anew, too. */
const keyOf = (owner: string, name: string): string => ((keys[owner] ??= {})[name] ??= `${owner}/${name}`);

/** Adds the fields that are set to `meta`, under their owner. */
export function putMeta(meta: JsonObject, profile: Profile, owner: string, fields: object | undefined): JsonObject {
  for (const name in fields) {
    const value = (fields as JsonObject)[name];
    if (value === undefined) continue;
    if (profile === 'registry') meta[keyOf(owner, name)] = value;
    else ((meta[owner] ??= {}) as JsonObject)[name] = value;
  }
  return meta;
}

/** One owner's fields, in either spelling. */
export function getMeta(meta: Json | undefined, owner: string): JsonObject {
  const all = asObject(meta) ?? {};
  const fields = { ...asObject(all[owner]) };
  for (const key in all) {
    if (key[owner.length] === '/' && key.startsWith(owner)) fields[key.slice(owner.length + 1)] = all[key];
  }
  return fields;
}
