import { differential, main, type Step } from "../harness.ts";

const FILLED = ["{ a = null }", '{ a = "1" }', '{ a = "1", b = null }', '{ a = "2" }'];
const KNOWN = ["null", "{}", ...FILLED];

/** A resource for each pair of old and new triggers, before and after the change. */
function change(olds: string[], news: string[]) {
  const pairs = olds.flatMap((old) => news.map((wanted) => [old, wanted]));
  return [0, 1].map((side) =>
    pairs.map((pair, index) => `resource "null_resource" "r${index}" { triggers = ${pair[side]} }\n`).join(""),
  );
}

function toUnknown(olds: string[], wanted: string): Step[] {
  const [before, after] = change(olds, [wanted]);
  return [
    { files: main(before), mode: "direct" },
    { files: main(`${after}resource "terraform_data" "later" { input = { a = "1" } }`), mode: "plan" },
  ];
}

const [BEFORE, AFTER] = change(KNOWN, KNOWN);

differential("the built-in null_resource beside the real one", {
  "every change of triggers": [{ files: main(BEFORE), mode: "direct" }, { files: main(AFTER) }, { empty: true }],
  "a trigger that is not known yet": toUnknown(KNOWN, "{ a = terraform_data.later.id }"),
  "a map of triggers that is not known yet": toUnknown(FILLED, "terraform_data.later.output"),
});
