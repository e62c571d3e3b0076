const MAKES_COMMIT = new Set<string>(['commit', 'amend', 'revert', 'cherry_pick', 'merge', 'rebase']);

/** Other producers also record pushes, checkouts and attempts that failed. */
export const isCommit = ({ action, status }: { action: string; status: string }): boolean =>
  status === 'completed' && MAKES_COMMIT.has(action);
