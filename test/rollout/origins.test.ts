// A targeted run takes the machines that its member came from, and so shows what the evaluator knows about origins.
import { beforeAll, describe, expect, test } from "vitest";
import { logged } from "./fleet.ts";

/**
 * Each expression gives the members of a run, and the one with the key is machine "b". MAP stands for three machines
 * a, b and c, LIST for the same three made by count, and ROW for a name of the row's own.
 */
interface Row {
  through: string;
  members: string;
  key?: string | number;
  blocks?: string;
}

const call = (module: string, argument: string) => `module "ROW" {\nsource = "./${module}"\ngiven = ${argument}\n}`;
const pass = (type: string) => ({
  [`${type.replace(/\W.*/, "")}/main.tf`]: `variable "given" { type = ${type} }\noutput "same" { value = var.given }`,
});
const MODULES = {
  ...pass("any"),
  ...pass('map(object({ id = string, note = optional(string, "none") }))'),
  ...pass("list(object({ id = string }))"),
  ...pass("set(object({ input = string }))"),
  ...pass("object({ a = any, b = object({ id = string }) })"),
};

const EXACT: Row[] = [
  { through: "locals", members: "local.ROW_2", key: "b", blocks: "locals {\nROW_1 = MAP\nROW_2 = local.ROW_1\n}" },
  { through: "an attribute of a local", members: "local.ROW.all.b", blocks: "locals { ROW = { all = MAP } }" },
  { through: "a module's input and output", members: "module.ROW.same", key: "b", blocks: call("any", "MAP") },
  { through: "a variable of a map type", members: "module.ROW.same", key: "b", blocks: call("map", "MAP") },
  { through: "a variable of a list type", members: "module.ROW.same", key: 1, blocks: call("list", "LIST") },
  { through: "a variable of an object type", members: "module.ROW.same", key: "b", blocks: call("object", "MAP") },
  {
    through: "the instances of a module",
    members: "{ for key, each in module.ROW : key => each.same }",
    key: "b",
    blocks: call("any", 'MAP[each.key]\nfor_each = toset(["a", "b", "c"])'),
  },
  { through: "tolist", members: "tolist(LIST)", key: 1 },
  { through: "tomap", members: "tomap(MAP)", key: "b" },
  { through: "a for over a map", members: "{ for key, each in MAP : upper(key) => { id = each.id } }", key: "B" },
  { through: "merge of a for's results", members: "merge([for key, each in MAP : { (key) = each }]...)", key: "b" },
  { through: "a for that filters", members: '[for key, each in MAP : each if key != "a"]', key: 0 },
  { through: "a for that groups", members: '{ for each in LIST : "all" => each... }.all', key: 1 },
  { through: "a splat", members: "[for id in LIST[*].id : { id = id }]", key: 1 },
  { through: "an old splat", members: "[for id in LIST.*.id : { id = id }]", key: 1 },
  { through: "a conditional's first result", members: "var.one == 1 ? MAP.b : MAP.c" },
  { through: "a conditional's second result", members: "var.one == 2 ? [] : LIST", key: 1 },
  { through: "a computed index", members: "LIST[2 - var.one]" },
  { through: "a computed key", members: 'MAP[lower("B")]' },
  { through: "merge", members: "merge(MAP, { z = MAP.b, b = MAP.c })", key: "z" },
  { through: "merge, where the last wins", members: "merge({ b = MAP.a }, MAP)", key: "b" },
  { through: "concat", members: "concat([LIST[2]], [LIST[0], LIST[1]])", key: 2 },
  { through: "flatten", members: "flatten([[LIST[2], [LIST[0]]], [], [LIST[1]]])", key: 2 },
  { through: "values", members: "values(MAP)", key: 1 },
  { through: "zipmap", members: 'zipmap(["z", "y", "x"], LIST)', key: "y" },
  { through: "lookup", members: 'lookup(MAP, "b", MAP.a)' },
  { through: "lookup's default", members: 'lookup(MAP, "z", MAP.b)' },
  { through: "element", members: "element(LIST, 4)" },
  { through: "slice", members: "slice(LIST, 1, 3)", key: 0 },
  // As in Terraform, try gives an unknown for an object with any unknown in it, so it cannot give a whole new machine.
  { through: "try", members: "{ id = try(MAP.b.id, MAP.a.id) }" },
  { through: "try's fallback", members: "{ id = try(LIST[7].id, LIST[1].id, LIST[2].id) }" },
  { through: "toset of the keys", members: "{ for key in toset(keys(MAP)) : key => MAP[key] }", key: "b" },
  { through: "toset of one element", members: "[for name in toset([(LIST[*].input)[1]]) : { id = name }]", key: 0 },
  { through: "several at once", members: "slice(flatten([values(merge(MAP, {}))]), var.one, 3)", key: 0 },
];

/** Which members there are depends on attributes of the machines. */
const KEYED_BY_VALUE: Row[] = [
  {
    through: "a variable of a set type",
    members: "[for each in module.ROW.same : { id = each.input }]",
    key: 1,
    blocks: call("set", "LIST"),
  },
  { through: "toset", members: "{ for name in toset(LIST[*].input) : name => { id = name } }", key: "b" },
  {
    through: "toset, which sorts",
    members: "[for name in toset([LIST[1].input, LIST[2].input, LIST[0].input]) : { id = name }]",
    key: 1,
  },
  { through: "a for that makes a map", members: "{ for each in LIST : each.input => { id = each.id } }", key: "b" },
  {
    through: "merge of expanded arguments",
    members: "merge([for each in LIST : { (each.input) = each }]...)",
    key: "b",
  },
  { through: "try around a list", members: "[for name in try(LIST[*].input, []) : { id = name }]", key: 1 },
];

const WHOLE: Row[] = [
  {
    through: "jsonencode and jsondecode",
    members: "jsondecode(jsonencode({ for key, each in MAP : key => { id = each.input } }))",
    key: "b",
  },
  { through: "join and split", members: '[for name in split(",", join(",", LIST[*].input)) : { id = name }]', key: 1 },
];

const ROWS = [...EXACT, ...KEYED_BY_VALUE, ...WHOLE];
const nameOf = (row: Row) => `row${ROWS.indexOf(row)}`;
const isCounted = ({ members, blocks }: Row) => `${members}${blocks}`.includes("LIST");

function blocksOf(row: Row) {
  const machines = isCounted(row)
    ? 'count = 3\ninput = ["a", "b", "c"][count.index]'
    : 'for_each = toset(["a", "b", "c"])\ninput = each.key';
  return `
    resource "terraform_data" "ROW" {
      ${machines}
      triggers_replace = var.image
    }
    provisioner "local-exec" "ROW" {
      resource = ${row.members}
      command  = "true"
    }
    ${row.blocks ?? ""}`
    .replace(/MAP|LIST/g, "terraform_data.ROW")
    .replaceAll("ROW", nameOf(row));
}

// The rows have nothing in common, so one plan serves for all of them.
describe.each(["to be created", "to be replaced"])("the target of one run, on machines %s", (machines) => {
  let changes: { name: string; index: string | number }[];
  let runs: { name: string; index?: string | number; object?: string }[];
  const taken = (row: Row) =>
    changes.filter(({ name }) => name === nameOf(row)).map(({ index }) => (isCounted(row) ? "abc"[index] : index));

  beforeAll(async () => {
    const variables = 'variable "one" { default = 1 }\nvariable "image" { default = "bookworm" }';
    const folder = await logged({ ...MODULES, "main.tf": variables + ROWS.map(blocksOf).join("") });
    if (machines === "to be replaced") await folder.apply();
    const targets = ROWS.map(
      (row) => `-target=provisioner.${nameOf(row)}${row.key === undefined ? "" : JSON.stringify([row.key])}`,
    );
    const plan = await folder.plan({ image: "trixie" }, ...targets);
    changes = plan.json.resource_changes;
    runs = plan.json.run_changes;
  });

  test.for(EXACT)("takes its own machine through $through", (row) => {
    expect(taken(row)).toEqual(["b"]);
  });

  test.for(KEYED_BY_VALUE)("takes all the machines that decide its key through $through", (row) => {
    expect(taken(row)).toEqual(["a", "b", "c"]);
  });

  test.for(KEYED_BY_VALUE)("is a run for its own machine through $through", (row) => {
    const run = runs.find(({ name, index }) => name === nameOf(row) && index === row.key);
    expect(run?.object).toBe(`terraform_data.${nameOf(row)}[1]`);
  });

  test.for(WHOLE)("takes every machine through $through", (row) => {
    expect(taken(row)).toEqual(["a", "b", "c"]);
  });
});

/** A run whose members come from the machines through 2,000 locals, each made from the one before. */
function chained(link: (previous: string) => string) {
  const chain = Array.from({ length: 2000 }, (_, index) => `link${index + 1} = ${link(`local.link${index}`)}`);
  return logged({
    "main.tf": `
      resource "terraform_data" "box" { for_each = toset(["a", "b", "c"]) }
      locals {
        link0 = terraform_data.box
        ${chain.join("\n")}
      }
      provisioner "local-exec" "daemon" {
        resource = local.link2000
        command  = "echo \${self.id}"
      }`,
  });
}

test("a plan follows origins through 2,000 locals that name each other", async () => {
  const plan = await (await chained((previous) => previous)).plan();
  expect(plan.runs.map(({ object }) => object)).toEqual(["a", "b", "c"].map((key) => `terraform_data.box["${key}"]`));
});

describe.concurrent.each([
  { links: "name each other", link: (previous: string) => previous },
  { links: "each rebuild the map", link: (previous: string) => `{ for key, each in ${previous} : key => each }` },
])("through 2,000 locals that $links", ({ link }) => {
  test("an apply runs on every machine", async () => {
    expect((await (await chained(link)).apply()).ran).toHaveLength(3);
  });

  test("a targeted run takes its own machine", async () => {
    const { json } = await (await chained(link)).plan({}, '-target=provisioner.daemon["b"]');
    expect(json.resource_changes.map(({ address }) => address)).toEqual(['terraform_data.box["b"]']);
  });
});
