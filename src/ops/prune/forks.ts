import { join } from 'node:path';
import { upsert } from '../../base/collections.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { InputFile } from '../../base/input-file.js';
import { asName } from '../../base/json.js';
import { journalPath, type Container } from '../../kimi/home/container.js';
import { filesOnDisk } from '../../kimi/home/file-listing.js';
import { readState } from '../../kimi/home/state-file.js';
import { withBorders } from '../../redact/marker.js';

// A fork copies its source's files, but the paths in its text still lead to the source's folder, and Kimi follows them.

const LONGEST_PATH = 1024;

export class Forks {
  /** The forks that remain, each with the ID of its source. */
  readonly #sourceOf = new Map<Container, string>();
  readonly #named = new Map<Container, Set<string>>();
  readonly #byId: Map<string, Container>;

  constructor(containers: readonly Container[]) {
    this.#byId = new Map(containers.map((container) => [container.id, container]));
    for (const container of containers) {
      const source = asName(readState(container.dir).value?.forkedFrom);
      if (source !== undefined) this.#sourceOf.set(container, source);
    }
  }

  /** Each fork comes before its source, so that its fate is known by then. */
  inOrder(containers: readonly Container[]): Container[] {
    const depthOf = (container: Container | undefined, left = this.#sourceOf.size): number => {
      const source = container && this.#sourceOf.get(container);
      return source === undefined || left === 0 ? 0 : 1 + depthOf(this.#byId.get(source), left - 1);
    };
    return containers.toSorted((a, b) => depthOf(b) - depthOf(a));
  }

  remove(container: Container): void {
    this.#sourceOf.delete(container);
  }

  /** A remaining fork that names one of the session's files. It may be a fork of a fork. */
  needing(source: Container): Container | undefined {
    const files = this.#sourceOf.size > 0 ? filesOnDisk(source.dir).startingWith('') : [];
    const needs = (fork: Container): boolean => {
      const named = upsert(this.#named, fork, () => pathsNamedBy(fork));
      return files.some((file) => named.has(`${source.id}/${file}`));
    };
    return files.length > 0 ? [...this.#sourceOf.keys()].find((fork) => fork !== source && needs(fork)) : undefined;
  }
}

/** Each as `<session's ID>/<path in its folder>`. A name may have spaces in it, so every place where it could end counts. */
function pathsNamedBy({ dir, lanes }: Container): Set<string> {
  const paths = new Set<string>();
  for (const { agentId } of lanes)
    unlessFileFault(() => {
      using file = new InputFile(join(dir, journalPath(agentId)));
      for (const bytes of withBorders(file.chunks(), LONGEST_PATH))
        for (const [, rest = ''] of bytes.toString().matchAll(/sessions(?=[/\\]+[^/\\"]+[/\\]+([^"]{1,512}))/g)) {
          const path = rest.replace(/\\\\+/g, '/');
          for (const { index } of path.matchAll(/[^\w/@-]|$/g)) paths.add(path.slice(0, index));
        }
    });
  return paths;
}
