// --map, and how it adds to [map] of the settings.
import { InvalidArgumentError, type Command } from 'commander';
import { withHomeFolder, type PathMap, type Settings } from '../library/for-cli.js';

export interface MapFlags {
  map?: PathMap;
  settings?: Settings;
}

function addPair(value: string, earlier: PathMap = {}): PathMap {
  // A folder's name may hold `=`, so the one that a path follows comes first.
  const beforePath = value.search(/=(?:[/\\~.]|[A-Za-z]:[/\\])/);
  const at = beforePath < 0 ? value.indexOf('=') : beforePath;
  if (at < 1 || at === value.length - 1)
    throw new InvalidArgumentError('Write it as <recorded>=<here>, such as /home/old/shop=/home/me/shop.');
  return { ...earlier, [withHomeFolder(value.slice(0, at))]: withHomeFolder(value.slice(at + 1)) };
}

export const withMap = (command: Command): Command =>
  command.option(
    '--map <recorded>=<here>',
    'a folder as the sessions record it, and where that folder is now (repeatable)',
    addPair,
  );

/** The library's `map` option. The settings count only if the command was given `withSettings`. */
export const mapOf = ({ map, settings }: MapFlags): PathMap => ({ ...settings?.map, ...map });
