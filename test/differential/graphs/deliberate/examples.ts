import { join } from "node:path";
import type { History, Step } from "../model.ts";
import { NO_STATE, stateText } from "../outcome.ts";
import * as fault from "./faults.ts";

/** A step's flags, its root module as `main`, and each module that it calls by its folder. */
type ExampleStep = Partial<Omit<Step, "files" | "modules">> & { main: string[]; modules?: Record<string, string[]> };

export interface Example {
  /** The last one shows the difference. Each also has `h_bystander`, a resource and an output that nothing reads. */
  steps: ExampleStep[];
  /** A fault beside the cause, and the start of the difference that must still be reported. */
  nearMiss: [fault.Fault, string];
}

const block = (header: string, lines: string[]) => `${header} {\n${lines.map((line) => `  ${line}\n`).join("")}}`;
const resource = (name: string, ...lines: string[]) => block(`resource "terraform_data" "${name}"`, lines);
const output = (name: string, value: string) => block(`output "${name}"`, [`value = ${value}`]);
const call = (name: string, ...lines: string[]) => block(`module "${name}"`, [`source = "./${name}"`, ...lines]);
const moved = (from: string, to: string) => block("moved", [`from = ${from}`, `to = ${to}`]);
const lifecycle = (line: string) => `lifecycle { ${line} }`;

const CREATES_FIRST = lifecycle("create_before_destroy = true");
const postcondition = (condition: string) =>
  block("lifecycle", block("postcondition", [`condition = ${condition}`, 'error_message = "No."']).split("\n")).split(
    "\n",
  );
const CHECKED = postcondition('self.id != ""');
const NODE = [resource("a"), output("id", "terraform_data.a.id")];
const data = (name: string, value: string, ...lines: string[]) =>
  block(`data "terraform_remote_state" "${name}"`, [
    'backend = "local"',
    'config = { path = "h_remote.tfstate" }',
    `defaults = { p = ${value} }`,
    ...lines,
  ]);
const READER = ['variable "x" {}', data("d", "var.x"), output("read", "data.terraform_remote_state.d.outputs.p")];
/** Two data sources that are read during the apply, and a module that names only the first. */
const readsFirstOfTwo = (lines: string[], ...others: string[]) => ({
  main: [
    resource("h_a"),
    data("h_d", "terraform_data.h_a.id", "count = 2", ...lines),
    call("h_m", "x = data.terraform_remote_state.h_d[0].outputs.p"),
    ...others,
  ],
  modules: { h_m: READER },
});
const SECOND_FAILS = postcondition('count.index == 0 || self.outputs.p == ""');
const BYSTANDER = "terraform_data.h_bystander";

/** By the name of the excuse that each needs. */
export const EXAMPLES: Record<string, Example> = {
  "an order where OpenTofu finds a cycle": {
    steps: [
      { main: [resource("h_a"), resource("h_b", "input = terraform_data.h_a.id", CREATES_FIRST)] },
      { main: [resource("h_a", "triggers_replace = 2"), resource("h_b", "triggers_replace = 2", CREATES_FIRST)] },
    ],
    nearMiss: [
      fault.plansChange("terraform_data.h_b", { actions: ["delete", "create"] }),
      "changes terraform_data.h_b",
    ],
  },

  "a destroy does not fail on a pending edit": {
    steps: [
      { main: [resource("h_a", "count = 1"), resource("h_b")] },
      { main: [resource("h_a", "count = 1"), resource("h_b", "input = terraform_data.h_a[1].id")], destroy: true },
    ],
    nearMiss: [fault.plansChange("terraform_data.h_b", { actions: ["update"] }), "changes terraform_data.h_b"],
  },

  "a refresh does not fail on an instance that is not there yet": {
    steps: [
      { main: [resource("h_a", "count = 1"), output("h_id", "terraform_data.h_a[0].id")] },
      { main: [resource("h_a", "count = 2"), output("h_id", "terraform_data.h_a[1].id")], refresh: "only" },
    ],
    nearMiss: [fault.losesOutput("h_id"), "outputs output.h_id"],
  },

  "replace_triggered_by may name a resource without instances": {
    steps: [
      { main: [resource("h_b")] },
      {
        main: [resource("h_a", "count = 0"), resource("h_b", lifecycle("replace_triggered_by = [terraform_data.h_a]"))],
      },
    ],
    nearMiss: [fault.plansChange(BYSTANDER, { actions: ["update"] }), `changes ${BYSTANDER}`],
  },

  "a moved block wins over a module's implied move": {
    steps: [
      { main: [call("h_m", "count = 2")], modules: { h_m: [resource("a")] } },
      { main: [call("h_m"), moved("module.h_m[1]", "module.h_m")], modules: { h_m: [resource("a")] } },
    ],
    nearMiss: [
      fault.plansChange("module.h_m.terraform_data.a", { previous_address: "module.h_m[0].terraform_data.a" }),
      "changes module.h_m.terraform_data.a",
    ],
  },

  "an inherited create_before_destroy is stored at once": {
    steps: [{ main: [resource("h_a"), resource("h_b", "count = 0", "input = terraform_data.h_a.id", CREATES_FIRST)] }],
    nearMiss: [fault.storesObject(BYSTANDER, { create_before_destroy: true }), `objects ${BYSTANDER}`],
  },

  "a destroy starts from the stored outputs": {
    steps: [{ main: [output("h_size", "1")] }, { main: [output("h_size", "2")], destroy: true }],
    nearMiss: [fault.plansOutput("h_size", { before: 3 }), "plannedOutputs output.h_size"],
  },

  "a destroy shows the moves": {
    steps: [
      { main: [resource("h_a")] },
      { main: [resource("h_b"), moved("terraform_data.h_a", "terraform_data.h_b")], destroy: true },
    ],
    nearMiss: [fault.plansChange("terraform_data.h_b", { previous_address: BYSTANDER }), "changes terraform_data.h_b"],
  },

  "a destroy forgets what a removed block keeps": {
    steps: [
      { main: [resource("h_a")] },
      { main: [block("removed", ["from = terraform_data.h_a", lifecycle("destroy = false")])], destroy: true },
    ],
    nearMiss: [fault.plansChange(BYSTANDER, { actions: ["forget"] }), `changes ${BYSTANDER}`],
  },

  "a refresh keeps what it cannot work out": {
    steps: [
      { main: [output("h_ids", '["old"]')] },
      { main: [resource("h_a"), output("h_ids", '["new", terraform_data.h_a.id]')], refresh: "only" },
    ],
    nearMiss: [fault.storesOutput("h_ids", ["new", "made up"]), "outputs output.h_ids"],
  },

  "a module's implied move takes the modules that it calls": {
    steps: [
      { main: [call("h_m")], modules: { h_m: [call("inner")], "h_m/inner": [resource("a")] } },
      { main: [call("h_m", "count = 1")], modules: { h_m: [call("inner")], "h_m/inner": [resource("a")] } },
    ],
    nearMiss: [fault.plansChange(BYSTANDER, { actions: ["update"] }), `changes ${BYSTANDER}`],
  },

  "a replacement stays sensitive where its changes were ignored": {
    steps: [
      { main: [resource("h_a", 'input = "a"', lifecycle("ignore_changes = [input]"))] },
      {
        main: [
          resource("h_a", 'input = sensitive("b")', "triggers_replace = 2", lifecycle("ignore_changes = [input]")),
        ],
      },
    ],
    nearMiss: [
      fault.plansChange("terraform_data.h_a", { actions: ["create", "delete"] }),
      "changes terraform_data.h_a change actions",
    ],
  },

  "a failed update keeps its object": {
    steps: [
      { main: [resource("h_a", "count = 1"), resource("h_b", "input = terraform_data.h_a[*].id")] },
      {
        main: [resource("h_a", "count = 3"), resource("h_b", "input = terraform_data.h_a[*].id")],
        targets: ["terraform_data.h_a[2]", "terraform_data.h_b"],
      },
    ],
    nearMiss: [fault.storesObject("terraform_data.h_b", { attributes: { id: "other" } }), "objects terraform_data.h_b"],
  },

  "a partial apply leaves alone an output outside its plan": {
    steps: [
      { main: [output("h_ids", '["old"]')] },
      {
        main: [
          resource("h_a"),
          resource("h_b", "input = terraform_data.h_a.id"),
          block('output "h_ids"', ['value = ["new", terraform_data.h_b.id]', "depends_on = [terraform_data.h_a]"]),
        ],
        targets: ["terraform_data.h_a"],
      },
    ],
    nearMiss: [fault.losesOutput("h_ids"), "outputs output.h_ids"],
  },

  "a partial apply stores an output that it planned": {
    steps: [
      { main: [] },
      {
        main: [
          resource("h_a", "count = 1"),
          call("h_m", "count = 0", "x = length(terraform_data.h_a)", "depends_on = [terraform_data.h_a]"),
          block('output "h_id"', ["value = [1, terraform_data.h_a[0].id]", "depends_on = [module.h_m]"]),
        ],
        modules: { h_m: ['variable "x" {}', data("d", "var.x")] },
        targets: ["module.h_m"],
      },
    ],
    nearMiss: [fault.storesOutput("h_id", [2, "made up"]), "outputs output.h_id"],
  },

  "a partial apply stores no output that stays unknown": {
    steps: [
      { main: [output("h_ids", '["old"]')] },
      {
        main: [resource("h_a", "count = 2"), output("h_ids", "terraform_data.h_a[*].id")],
        targets: ["terraform_data.h_a[1]"],
      },
    ],
    nearMiss: [fault.losesOutput("h_ids"), "outputs output.h_ids"],
  },

  "a partial apply checks an unchanged instance in its plan": {
    steps: [
      { main: [resource("h_a", ...CHECKED), resource("h_b", "input = [1, terraform_data.h_a.id]")] },
      {
        main: [resource("h_a", ...CHECKED), resource("h_b", "input = [1, terraform_data.h_a.id]")],
        targets: ["terraform_data.h_b"],
      },
    ],
    nearMiss: [fault.losesObject("terraform_data.h_a"), "objects terraform_data.h_a"],
  },

  "a partial apply makes every change that it planned": {
    steps: [
      { main: [resource("h_a", "count = 2"), resource("h_b", "input = terraform_data.h_a[0].id")] },
      {
        main: [resource("h_a", "count = 1"), resource("h_b", "input = terraform_data.h_a[0].id")],
        targets: ["terraform_data.h_b"],
      },
    ],
    nearMiss: [fault.storesObject("terraform_data.h_a[0]", { status: "tainted" }), "objects terraform_data.h_a[0]"],
  },

  "a partial apply does not fail on an output outside its plan": {
    steps: [
      { main: [] },
      {
        main: [
          resource("h_a"),
          resource("h_b", "count = 1"),
          output("h_ids", "[terraform_data.h_a.id, terraform_data.h_b[0].id]"),
        ],
        targets: ["terraform_data.h_a"],
      },
    ],
    nearMiss: [fault.skipsCreation("terraform_data.h_a"), "objects terraform_data.h_a"],
  },

  "a partial plan deletes nothing of an instance that it leaves out": {
    steps: [
      { main: [call("h_m", 'for_each = toset(["b", "c"])')], modules: { h_m: NODE } },
      { main: [call("h_m")], modules: { h_m: NODE }, targets: ['module.h_m["c"].terraform_data.a'] },
    ],
    nearMiss: [fault.omitsChange('module.h_m["c"].terraform_data.a'), 'changes module.h_m["c"].terraform_data.a'],
  },

  "a wait that OpenTofu drops": {
    steps: [readsFirstOfTwo([])],
    nearMiss: [
      fault.alsoWaits("write module.h_m.data.terraform_remote_state.d", `write ${BYSTANDER}`),
      "order: extra wait",
    ],
  },

  "a failure holds back a step whose wait OpenTofu drops": {
    steps: [readsFirstOfTwo(SECOND_FAILS)],
    nearMiss: [fault.skipsCreation(BYSTANDER), `objects ${BYSTANDER}`],
  },

  "a failure holds back an output that reads such a step": {
    steps: [
      { main: [output("h_read", '"old"'), output("h_size", "1")] },
      readsFirstOfTwo(SECOND_FAILS, output("h_read", "module.h_m.read"), output("h_size", "2")),
    ],
    nearMiss: [fault.storesOutput("h_size", 1), "outputs output.h_size"],
  },

  "the state lists a dependency that OpenTofu loses to a neighbour": {
    steps: [
      {
        main: [call("h_m", "count = 2")],
        modules: { h_m: [resource("a", "count = 1"), resource("b", "input = [1, terraform_data.a[0].id]")] },
      },
      {
        main: [call("h_m", "count = 2")],
        modules: { h_m: [resource("a", "count = 1"), resource("b", "input = [2, terraform_data.a[0].id]")] },
        replace: ["module.h_m[0].terraform_data.a[0]"],
      },
    ],
    nearMiss: [
      fault.storesObject("module.h_m[1].terraform_data.b", { dependencies: ["terraform_data.other"] }),
      "objects module.h_m[1].terraform_data.b dependencies",
    ],
  },

  "a failure does not hold up other instances of its module": {
    steps: [
      {
        main: [call("h_m", "count = 2", "x = count.index")],
        modules: {
          h_m: [
            'variable "x" {}',
            resource("a", 'provisioner "local-exec" { command = "test ${var.x} = 0" }'),
            block("locals", ["id = terraform_data.a.id"]),
            resource("b", "input = local.id"),
          ],
        },
      },
    ],
    nearMiss: [fault.skipsCreation("module.h_m[0].terraform_data.a"), "objects module.h_m[0].terraform_data.a"],
  },
};

export function historyOf(name: string, steps: ExampleStep[]): History {
  const bystanders = [resource("h_bystander"), output("h_bystander", '"here"')];
  const whole = steps.map(({ main, modules = {}, ...flags }): Step => {
    const folders = Object.entries({ "": [...main, ...bystanders], ...modules });
    return {
      files: {
        ...Object.fromEntries(folders.map(([folder, blocks]) => [join(folder, "h_main.tf"), `${blocks.join("\n")}\n`])),
        "h_remote.tfstate": stateText(NO_STATE),
      },
      modules: Object.fromEntries(Object.keys(modules).map((folder) => [folder.replaceAll("/", "."), folder])),
      ...{ edits: [], destroy: false, targets: [], excludes: [], replace: [], taint: [] },
      ...flags,
    };
  });
  return { name, steps: JSON.parse(JSON.stringify(whole).replace(/\bh_/g, `${name}_`)) };
}
