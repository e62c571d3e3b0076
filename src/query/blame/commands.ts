// The commands that agents ran in the repository, whose effect on a file the journal does not spell out.
import type { KnownSession } from '../../catalog/edits/touched-files.js';
import type { CommandsAt } from '../../session/edits/activity.js';
import { isWithin, type Discard } from '../../session/edits/replay.js';
import type { Place, WorkTrees } from './work-trees.js';

type Placed = Pick<CommandsAt, 'effect' | 'times'> & Place & { isSelected: boolean };

export class Commands {
  #placed?: Placed[];

  constructor(
    private readonly sessions: readonly KnownSession[],
    private readonly workTrees: WorkTrees,
  ) {}

  /** What commands threw away of the files at these places. */
  discardsOf(places: readonly Place[]): Discard[] {
    const paths = [...new Set(places.map(({ path }) => path))];
    return this.#all()
      .filter(({ effect, path: scope }) => effect !== 'writes' && paths.some((path) => isWithin(path, scope)))
      .flatMap(({ effect, tree, path, times }) =>
        times.map((at) => ({ tree, path, at, removes: effect === 'removes' })),
      );
  }

  /** Whether a command of a selected session that can write to the file began within a span. */
  mayHaveWritten(path: string, from: number, to: number): boolean {
    return this.#all().some(
      ({ effect, isSelected, path: scope, times }) =>
        effect === 'writes' && isSelected && isWithin(path, scope) && times.some((at) => from <= at && at <= to),
    );
  }

  #all(): Placed[] {
    const { workTrees } = this;
    return (this.#placed ??= this.sessions.flatMap(({ commands, isSelected }) =>
      commands.flatMap(({ effect, path, isWholeTree, times }) => {
        const tree = isWholeTree ? workTrees.treeOf(path) : undefined;
        const place = isWholeTree ? tree && { tree, path: '' } : workTrees.ofFileOrFolder(path);
        return place ? { ...place, effect, times, isSelected } : [];
      }),
    ));
  }
}
