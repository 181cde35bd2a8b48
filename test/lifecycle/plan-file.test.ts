import { expect, test } from "vitest";
import type { Plan } from "../../src/engine/model/plan.ts";
import { decodePlanFile, encodePlanFile, isPlanFile } from "../../src/engine/model/plan-file.ts";
import { EMPTY_STATE } from "../../src/state/model.ts";
import { objectValue, unknownValue } from "../../src/values/construct.ts";
import { withMarks } from "../../src/values/marks.ts";
import { attributeStep, indexStep } from "../../src/values/path.ts";
import { STRING } from "../../src/values/type.ts";
import { SENSITIVE, type Value } from "../../src/values/value.ts";
import { decode, plain, subjectWith } from "./server.ts";

function saved(after: Value) {
  const { address, providerAddress: provider } = subjectWith();
  const change = { address, provider, action: "replace", createBeforeDestroy: true, before: after, after } as const;
  const plan: Plan = {
    options: {
      mode: "normal",
      refresh: true,
      targets: [],
      excludes: [],
      replace: [address],
      resume: false,
      rollout: true,
    },
    timestamp: "2020-01-01T00:00:00Z",
    variables: new Map([["__proto__", after]]),
    previousState: { ...EMPTY_STATE, lineage: "l", serial: 3 },
    priorState: EMPTY_STATE,
    resources: [{ ...change, replacePaths: [[attributeStep("rule"), indexStep(0)]], private: Uint8Array.of(0, 255) }],
    runs: [],
    sources: new Map(),
    verifications: [],
    outputs: [],
    drift: [],
    invocations: [],
    relevantAttributes: [],
    checks: [],
    rollouts: [],
    notes: [],
    errored: false,
  };
  const files = new Map([["größe.tf", { name: "größe.tf", text: "a = 1\r\n" }]]);
  const configuration = { files, moduleDirectories: new Map([["m", "./m"]]) };
  const rest = { plan, workspace: "staging", lockFile: "# lock", backend: "{}" };
  return { bytes: encodePlanFile({ ...rest, configuration }), content: { ...rest, ...configuration } };
}

test("a plan comes back as it was", () => {
  const { bytes, content } = saved(
    objectValue([
      [
        "server",
        decode("name = secret\ngroups = unknown_list\nrule {\n port { number = 9223372036854775809 }\n}").value,
      ],
      ["refined", withMarks(unknownValue(STRING, { notNull: true, prefix: "i-" }), SENSITIVE)],
    ]),
  );
  expect(isPlanFile(bytes)).toBe(true);
  expect(decodePlanFile(bytes)).toEqual(content);
});

test("an ephemeral value is not written", () => {
  const { bytes } = saved(decode("name = token").value);
  expect(plain(decodePlanFile(bytes).plan.resources[0]?.after).name).toBeNull();
});

const { bytes } = saved(decode("").value);

test.each([
  ["a cut file", bytes.subarray(0, -1), "Damaged plan file"],
  ["a changed byte", bytes.map((byte, at) => (at === 200 ? byte ^ 1 : byte)), "Damaged plan file"],
  ["a later format", Buffer.from("stemform plan, format 999\n"), "another version"],
  ["a stock tool's plan", Buffer.from("PK\x03\x04tfplan"), "another tool"],
  ["a state", Buffer.from('{"version": 4}'), "Not a plan file"],
  ["an empty file", Buffer.alloc(0), "Not a plan file"],
])("%s is refused", (_, given, message) => {
  expect(() => decodePlanFile(given, "out.tfplan")).toThrow(message);
});
