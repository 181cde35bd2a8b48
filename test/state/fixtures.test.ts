import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseJournal } from "../../src/backends/journal/format.ts";
import { replay } from "../../src/backends/journal/replay.ts";
import { parseState } from "../../src/state/format.ts";
import { decodeRun } from "../../src/state/run-codec.ts";
import { FULL_RECORD } from "./samples.ts";

// Users have files like these. Never change a fixture: add one for each new format version.
const fixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

test("run records of format 1", () => {
  const stored = parseState(fixture("run-record-1.json"), "state").instances.get("provisioner.join[0]");
  expect(stored?.current && decodeRun(stored.current, stored.address)).toEqual(FULL_RECORD);
  expect(stored?.current?.dependencies).toEqual(["provisioner.init", "terraform_data.node"]);
});

test("instance notes of format 1", () => {
  const stored = parseState(fixture("instance-notes-1.json"), "state").instances.get("terraform_data.node[0]");
  expect(stored?.current?.notes).toEqual({
    progress: { done: 2, started: true },
    triggers: new Map([["var.app_version", "5d41402a"]]),
  });
});

test("journals of format 1", () => {
  const snapshot = parseState(fixture("instance-notes-1.json"), "state");
  const replayed = replay(snapshot, parseJournal(Buffer.from(fixture("journal-1.txt")), "journal"));
  expect([...(replayed?.state.instances.keys() ?? [])]).toEqual(["terraform_data.node[1]"]);
  expect(replayed?.state.outputs.get("name")).toMatchObject({ value: { value: "web" }, sensitive: true });
  expect(replayed?.state.checks).toMatchObject([{ kind: "check", address: "check.up", status: "fail" }]);
  expect(replayed?.inDoubt).toEqual([{ id: 2, action: "create", address: "terraform_data.node[2]" }]);
});
