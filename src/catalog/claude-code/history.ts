// Finds the conversation among a file's lines, which also hold the branches that the person has rewound.
import { groupBy } from '../../base/collections.js';
import { asList, asName, asObject } from '../../base/json.js';
import type { Line } from './file.js';

export interface History {
  /** The last compaction replaced these. */
  earlier: Line[];
  /** Claude Code would send these to its model. */
  live: Line[];
  /** Each of these names a line before it that the file lacks. */
  orphans: Set<Line>;
}

type Lines = ReadonlyMap<string, Line>;

export function historyOf(lines: Lines): History {
  const all = [...lines.values()];
  const orphans = new Set<Line>();
  const children = groupBy(all, ({ parent }) => parent);

  function chainTo(last: Line | undefined, parentOf: (line: Line) => string | undefined): Line[] {
    const chain = new Set<Line>();
    for (let line = last; line && !chain.has(line);) {
      chain.add(line);
      const parent = parentOf(line);
      if (parent === undefined) break;
      if (!lines.has(parent)) orphans.add(line);
      // A lost line would cut off all that precedes it, and it most likely followed the one above it.
      line = lines.get(parent) ?? all[all.indexOf(line) - 1];
    }
    return withWholeSteps([...chain].reverse(), children);
  }

  const boundary = all.findLast(({ json }) => json.subtype === 'compact_boundary');
  const { anchor, kept } = keptBy(boundary, lines);
  const placeOfKept = new Map(kept.map((uuid, index) => [uuid, kept[index - 1] ?? anchor]));
  const afterKept = (uuid: string | undefined): string | undefined => (uuid === anchor ? (kept.at(-1) ?? uuid) : uuid);
  const last = lines.get(afterKept(all.at(-1)?.uuid) ?? '');
  const live = chainTo(last, ({ uuid, parent }) => placeOfKept.get(uuid) ?? afterKept(parent));

  // A file that was forked after a compaction lacks what the summary replaced, and has lost nothing by that.
  const replacedBy = (line: Line | undefined): Line | undefined =>
    lines.get(asName(line?.json.logicalParentUuid) ?? '');
  const stays = new Set(live);
  const earlier = chainTo(replacedBy(live[0]), (line) => line.parent ?? replacedBy(line)?.uuid);
  return { earlier: earlier.filter((line) => !stays.has(line)), live, orphans };
}

/** A compaction may keep some lines, which then follow its `anchor` although they stand earlier in the file. */
function keptBy(boundary: Line | undefined, lines: Lines): { anchor?: string; kept: string[] } {
  const { preservedMessages, preservedSegment } = asObject(boundary?.json.compactMetadata) ?? {};
  const { anchorUuid, uuids, headUuid, tailUuid } = asObject(preservedMessages ?? preservedSegment) ?? {};
  const anchor = lines.get(asName(anchorUuid) ?? '')?.uuid;
  if (anchor === undefined) return { kept: [] };
  if (uuids !== undefined)
    return { anchor, kept: asList(uuids).flatMap((id) => lines.get(asName(id) ?? '')?.uuid ?? []) };
  // Some releases name only the two ends.
  const kept = new Set<string>();
  for (
    let line = lines.get(asName(tailUuid) ?? '');
    line && !kept.has(line.uuid);
    line = lines.get(line.parent ?? '')
  ) {
    kept.add(line.uuid);
    if (line.uuid === headUuid) return { anchor, kept: [...kept].reverse() };
  }
  return { kept: [] };
}

const replyIdOf = ({ json }: Line): unknown => (json.type === 'assistant' ? asObject(json.message)?.id : undefined);

const isResult = ({ json }: Line): boolean =>
  asList(asObject(json.message)?.content).some((block) => asObject(block)?.type === 'tool_result');

/** Each call of a reply has a line, and its result names that line. So all results but one lie beside the chain. */
function withWholeSteps(chain: readonly Line[], children: ReadonlyMap<string | undefined, Line[]>): Line[] {
  const seen = new Set(chain);
  return chain.flatMap((first) => {
    const [step, replyId] = [[first], replyIdOf(first)];
    for (const { uuid } of replyId === undefined ? [] : step)
      for (const child of children.get(uuid) ?? [])
        if (!seen.has(child) && (isResult(child) || replyIdOf(child) === replyId)) {
          seen.add(child);
          step.push(child);
        }
    return step;
  });
}
