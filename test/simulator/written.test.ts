// Shrunk histories that once broke a promise, and that no seed names. Each gives only what is not the plainest choice.
import { expect, test } from "vitest";
import { play } from "./play.ts";
import { story } from "./report.ts";
import { PLAIN_BLOCK, PLAIN_LAYOUT, PLAIN_ROLLOUT } from "./shrink.ts";

const HISTORIES = [
  {
    title: "a pass before the rollout is remembered when the member leaves",
    schedule: 1056050582,
    members: 3,
    layout: { fleet: "provider" },
    rollout: { gate: "quorum" },
    blocks: [{}, { after: "indexed" }],
    rolled: 0,
    steps: [
      { faults: [{ kind: "sick", member: 0 }] },
      { edits: [{ kind: "release", at: 54 }], faults: [{ kind: "die", member: 12 }] },
      { edits: [{ kind: "shrink", at: 17 }] },
    ],
  },
  {
    title: "a member that a partial plan left without a second block goes first",
    schedule: 715922077,
    members: 4,
    layout: { fleet: "provider", keyed: "for_each" },
    rollout: { gate: "member" },
    blocks: [{}, {}],
    rolled: 0,
    steps: [
      {},
      { edits: [{ kind: "image" }, { kind: "grow", at: 15 }], faults: [{ kind: "sick", member: 37 }] },
      {
        edits: [
          { kind: "swap", at: 55 },
          {
            kind: "addBlock",
            at: 28,
            shape: { where: "own", undo: true, after: "indexed", peers: "none", mentions: "nothing", uploads: "none" },
          },
        ],
      },
      { flag: { kind: "target", what: "run", member: 52, block: 16 } },
    ],
  },
  {
    title: "a replaced host is not undone before an unseen shift shows",
    schedule: 55785186,
    members: 2,
    layout: { fleet: "data", source: "hidden" },
    blocks: [{}],
    rolled: 0,
    steps: [
      {},
      { edits: [{ kind: "trade", at: 4 }], faults: [{ kind: "kill", after: 0 }] },
      { flag: { kind: "replace", what: "machine", member: 8, block: 34 } },
    ],
  },
  {
    title: "a replaced resource that takes the host of another key is a shift",
    schedule: 598317662,
    members: 2,
    layout: { fleet: "data", source: "hidden" },
    blocks: [{}],
    rolled: 0,
    steps: [
      {},
      {
        edits: [
          { kind: "trade", at: 4 },
          { kind: "swap", at: 39 },
        ],
        faults: [{ kind: "kill", after: 0 }],
      },
      { flag: { kind: "replace", what: "machine", member: 8, block: 34 } },
    ],
  },
  {
    title: "a successor does not run before an unseen shift shows",
    schedule: 675786480,
    members: 2,
    layout: { fleet: "data", source: "hidden", createBeforeDestroy: true },
    blocks: [{}],
    rolled: 0,
    steps: [
      {},
      { edits: [{ kind: "trade", at: 4 }], faults: [{ kind: "kill", after: 0 }] },
      { flag: { kind: "replace", what: "machine", member: 8, block: 34 } },
    ],
  },
  {
    title: "a replaced member ends one pass and begins the next",
    schedule: 812452524,
    members: 3,
    layout: { fleet: "provider" },
    rollout: {},
    blocks: [{}, { after: "whole" }, { peers: "ids" }],
    rolled: 0,
    steps: [
      {},
      { edits: [{ kind: "release", at: 0 }], flag: { kind: "replace", what: "machine", member: 51, block: 38 } },
    ],
  },
  {
    title: "a replaced member does not wait for the others to read its new id",
    schedule: 438276207,
    members: 2,
    layout: { fleet: "provider" },
    rollout: {},
    blocks: [{ peers: "ids" }],
    rolled: 0,
    steps: [
      {},
      {
        edits: [
          {
            kind: "addBlock",
            at: 47,
            shape: { where: "own", undo: true, after: "whole", peers: "none", mentions: "nothing", uploads: "none" },
          },
        ],
      },
      { flag: { kind: "replace", what: "machine", member: 51, block: 44 } },
    ],
  },
  {
    title: "a replaced member that is down does not wait behind a barrier",
    schedule: 584563161,
    members: 3,
    layout: { fleet: "provider" },
    rollout: {},
    blocks: [{}, { after: "whole" }, { peers: "ids" }],
    rolled: 0,
    steps: [
      { faults: [{ kind: "run", member: 54, block: 59 }] },
      { edits: [{ kind: "release", at: 12 }], flag: { kind: "replace", what: "machine", member: 51, block: 33 } },
    ],
  },
  {
    title: "a member that lacks a renamed block goes first",
    schedule: 654359104,
    members: 4,
    layout: { fleet: "provider", keyed: "for_each" },
    rollout: { gate: "member" },
    blocks: [{ peers: "known" }, {}, {}],
    rolled: 1,
    steps: [
      { faults: [{ kind: "kill", after: 11 }] },
      { edits: [{ kind: "image" }, { kind: "grow", at: 15 }], faults: [{ kind: "sick", member: 37 }] },
      {
        edits: [
          { kind: "swap", at: 55 },
          {
            kind: "addBlock",
            at: 28,
            shape: { where: "own", undo: true, after: "none", peers: "none", mentions: "nothing", uploads: "none" },
          },
        ],
      },
      {
        edits: [{ kind: "rename", at: 3, moved: false }],
        flag: { kind: "target", what: "run", member: 52, block: 16 },
      },
    ],
  },
  {
    title: "members that are mended together take turns in a shift",
    schedule: 18472722,
    members: 2,
    layout: { fleet: "data", source: "output", replaces: true },
    rollout: { gate: "quorum" },
    blocks: [{}],
    rolled: 0,
    steps: [
      {},
      { edits: [{ kind: "grow", at: 42 }], faults: [{ kind: "run", member: 31, block: 26 }] },
      { edits: [{ kind: "grow", at: 31 }] },
    ],
  },
  {
    title: "a shifted member that never passed its gate is mended with the rest",
    schedule: 117658529,
    members: 3,
    layout: { fleet: "data", replaces: true },
    rollout: { gate: "quorum" },
    blocks: [{}],
    rolled: 0,
    steps: [
      {
        faults: [
          { kind: "run", member: 20, block: 21 },
          { kind: "sick", member: 55 },
        ],
      },
      { edits: [{ kind: "grow", at: 33 }], faults: [{ kind: "die", member: 56 }] },
    ],
  },
  {
    title: "a shifted member that has lost every record is mended with the rest",
    schedule: 275912770,
    members: 2,
    layout: { fleet: "data", replaces: true },
    rollout: { batch: [2], gate: "quorum" },
    blocks: [{}, {}, {}],
    rolled: 0,
    steps: [{}, { edits: [{ kind: "trade", at: 15 }], faults: [{ kind: "undo", member: 1, block: 40 }] }],
  },
  {
    title: "members whose rolled run never started join one by one",
    schedule: 791260516,
    members: 2,
    layout: { fleet: "indexed" },
    rollout: { gate: "member" },
    blocks: [{ uploads: "kept" }, { after: "indexed" }, { after: "whole" }],
    rolled: 2,
    steps: [
      { faults: [{ kind: "run", member: 47, block: 46 }] },
      {
        edits: [
          { kind: "swap", at: 54 },
          { kind: "dropFile", at: 39 },
        ],
        faults: [{ kind: "die", member: 48 }],
      },
    ],
  },
  {
    title: "nobody leaves while a member has yet to have its rolled run",
    schedule: 788181827,
    members: 3,
    layout: { fleet: "data", replaces: true },
    rollout: { maxFailures: 1 },
    blocks: [{ where: "local" }, {}, { after: "indexed" }],
    rolled: 2,
    steps: [{ faults: [{ kind: "die", member: 15 }] }, { edits: [{ kind: "shrink", at: 11 }, { kind: "image" }] }],
  },
  {
    title: "the same, with the rollout in the resource",
    schedule: 543066288,
    members: 1,
    layout: { fleet: "provider", keyed: "for_each" },
    rollout: { maxFailures: 1, inResource: true },
    blocks: [{}, {}],
    rolled: 1,
    steps: [
      {},
      { edits: [{ kind: "swap", at: 7 }], faults: [{ kind: "run", member: 3, block: 1 }] },
      { faults: [{ kind: "run", member: 3, block: 1 }] },
    ],
  },
  {
    title: "a leaver whose successor has vanished is up on its old machine",
    schedule: 333336614,
    members: 1,
    layout: { fleet: "provider", keyed: "for_each", createBeforeDestroy: true },
    rollout: {},
    blocks: [{}, {}],
    rolled: 1,
    steps: [
      {},
      { edits: [{ kind: "image" }], faults: [{ kind: "run", member: 37, block: 27 }] },
      {
        edits: [
          { kind: "grow", at: 40 },
          { kind: "shrink", at: 17 },
        ],
        faults: [{ kind: "vanish", member: 37 }],
      },
    ],
  },
  {
    title: "the same leaver is down if the undo there has failed",
    schedule: 63868028,
    members: 1,
    layout: { fleet: "provider", keyed: "for_each", createBeforeDestroy: true },
    rollout: {},
    blocks: [{}],
    rolled: 0,
    steps: [
      {},
      { edits: [{ kind: "image" }], faults: [{ kind: "undo", member: 0, block: 31 }] },
      {
        edits: [
          { kind: "grow", at: 40 },
          { kind: "shrink", at: 17 },
        ],
        faults: [{ kind: "vanish", member: 37 }],
      },
    ],
  },
  {
    title: "under a rollout in the resource, the failed undo of a dropped block does not put a leaver first",
    schedule: 1,
    members: 1,
    layout: { fleet: "provider", keyed: "for_each" },
    rollout: { inResource: true },
    blocks: [{}, {}],
    rolled: 0,
    steps: [
      {},
      { edits: [{ kind: "dropBlock", at: 1 }], faults: [{ kind: "undo", member: 0, block: 1 }] },
      { edits: [{ kind: "swap", at: 0 }] },
    ],
  },
];

test.for(HISTORIES)("$title", async ({ layout, rollout, blocks, steps, ...rest }) => {
  const history = {
    ...rest,
    layout: { ...PLAIN_LAYOUT, ...layout, rollout: rollout && { ...PLAIN_ROLLOUT, ...rollout } },
    blocks: blocks.map((block) => ({ ...PLAIN_BLOCK, ...block })),
    steps: steps.map((step) => ({ edits: [], faults: [], ...step })),
    twin: false,
  };
  expect((await play(history)).violations, await story(history)).toEqual([]);
});
