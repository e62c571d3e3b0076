// Which names mean a model of the price list.

/** What Kimi's subscription calls its models. What `kimi-for-coding` means changes, so it is not here. */
const SUBSCRIPTION_NAMES = new Map([
  ['k3', 'kimi-k3'],
  ['k3-256k', 'kimi-k3'],
  ['k3-agent', 'kimi-k3'],
]);

/** Old releases record only an alias, which is usually `<provider>/<model>`. */
export const withoutProvider = (name: string): string => name.slice(name.lastIndexOf('/') + 1);

export const listedName = (name: string): string => SUBSCRIPTION_NAMES.get(withoutProvider(name).toLowerCase()) ?? name;

/** A maker adds these to a model's name, and it is still that model. */
const RELEASE_SUFFIX = /^(?:[-@:](?:latest|preview|exp|v\d|\d{2,4}|\d{6}|\d{8})|:\d)*$/;

/** How the price list recognises a name. */
interface Match {
  equals?: string;
  starts_with?: string;
  ends_with?: string;
  contains?: string;
  regex?: string;
  or?: Match[];
  and?: Match[];
}

/** The list also matches any name that starts like a model's, which may be a fine-tune or a proxy at any price. */
export function isNameOf(name: string, model: { id: string; match: Match }): boolean {
  const lower = name.toLowerCase();
  const isReleaseOf = (stem: string | undefined): boolean =>
    stem !== undefined && lower.startsWith(stem.toLowerCase()) && RELEASE_SUFFIX.test(lower.slice(stem.length));
  const names = ({ equals, starts_with: start, contains, regex, or = [], and = [] }: Match): boolean =>
    [equals, start, contains, regex && (new RegExp(regex).exec(lower)?.[0] || undefined)].some(isReleaseOf) ||
    [...or, ...and].some(names);
  return isReleaseOf(model.id) || names(model.match);
}
