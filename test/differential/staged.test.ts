// One apply in rounds, against OpenTofu led through the same configuration with -target.
import { expect, test } from "vitest";
import { type Project, project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { roundsIn } from "../rounds/parts.ts";
import { Random } from "../simulator/random.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const CASES = Number(process.env.FUZZ_STAGED ?? 6);
const VARIABLES = ["x", "y", "z"];

const MODULE = `
  variable "value" {}
  resource "terraform_data" "inner" { input = var.value }
  output "output" { value = terraform_data.inner.output }`;

/** Each block has a `local.NAME`: a number from its instances' results, unknown while one of them changes. */
function generate(random: Random) {
  const names = Array.from({ length: 3 + random.below(4) }, (_, at) => `b${at}`);
  const stages = new Set<string>();
  const addresses = new Map<string, string>();
  const blocks = names.map((name, at) => {
    const earlier = () => random.pick(names.slice(0, at));
    const number = () => (at > 0 && random.chance(0.6) ? `local.${earlier()}` : `var.${random.pick(VARIABLES)}`);
    const kind = at === 0 ? "single" : at === 1 ? "count" : random.weighted({ single: 1, count: 3, for_each: 2 });
    const source = kind === "single" ? undefined : earlier();
    if (source) stages.add(source);
    const size = `(local.${source} + ${random.below(4)}) % 4`;
    const [repetition, key] = {
      single: ["", "0"],
      count: [`count = ${size}`, "count.index"],
      for_each: [`for_each = { for n in range(${size}) : "k\${(n + local.${source}) % 5}" => n }`, "each.value"],
    }[kind];
    const isModule = random.chance(0.3);
    const address = `${isModule ? "module" : "terraform_data"}.${name}`;
    addresses.set(name, address);
    const value = `${number()} + ${key}`;
    const body = isModule
      ? ['source = "./part"', `value = ${value}`]
      : [
          `input = ${value}`,
          random.chance(0.4) ? `triggers_replace = ${number()}` : "",
          random.chance(0.2) ? "lifecycle { create_before_destroy = true }" : "",
        ];
    const results = kind === "single" ? `[${address}.output]` : `[for each in ${address} : each.output]`;
    return `
      ${isModule ? "module" : 'resource "terraform_data"'} "${name}" {
        ${[repetition, ...body].filter(Boolean).join("\n")}
      }
      locals { ${name} = sum(concat([1], ${results})) }
      output "${name}" { value = local.${name} }`;
  });
  const variables = VARIABLES.map((name) => `variable "${name}" { type = number }\n`);
  return {
    files: { "main.tf": [...variables, ...blocks].join(""), "part/main.tf": MODULE },
    stages: names.filter((name) => stages.has(name)).map((name) => addresses.get(name)),
  };
}

/** The state, with "kept" or "new" in place of each id. */
function essentials(here: Project, ids: Set<string>) {
  const { resources, outputs } = here.state();
  const objects = resources.flatMap(({ module, name, instances }) =>
    instances.map(({ index_key, deposed, status, attributes: { id, ...attributes }, dependencies }) => {
      const age = ids.has(id) ? "kept" : "new";
      ids.add(id);
      return [[module, name, index_key, deposed].join(" "), { age, status, attributes, dependencies }];
    }),
  );
  return { objects: Object.fromEntries(objects), outputs };
}

needs("tofu")("keys that are unknown while planning", () => {
  test.for(Array.from({ length: CASES }, (_, number) => number))(`case %i of seed ${SEED}`, async (number) => {
    const random = new Random(SEED, number, 16);
    const { files, stages } = generate(random);
    const [ours, theirs] = [await project(files), await project(files)];
    const [ourIds, theirIds] = [new Set<string>(), new Set<string>()];
    await theirs.stock("tofu", "init");
    const values = Object.fromEntries(VARIABLES.map((name) => [name, random.below(4)]));
    for (let step = 0; step < 3; step++) {
      for (const side of [ours, theirs]) side.write({ "terraform.tfvars.json": JSON.stringify(values) });
      const story = `${files["main.tf"]}\nStep ${step}: ${JSON.stringify(values)}`;
      for (const target of [...stages.map((address) => [`-target=${address}`]), []]) {
        const staged = await theirs.stock("tofu", ["apply", "-auto-approve", "-no-color", ...target]);
        expect(staged.code, `${story}\n${staged.stderr}`).toBe(0);
      }
      const applied = await ours.tryApply();
      expect(applied.code, `${story}\n${applied.stderr}`).toBe(0);
      if (step === 0) expect(roundsIn(applied), story).toBeGreaterThan(1);
      expect(essentials(ours, ourIds), story).toEqual(essentials(theirs, theirIds));
      expect((await ours.run("plan -detailed-exitcode")).code, story).toBe(0);
      values[random.pick(VARIABLES)] += 1 + random.below(3);
    }
  });
});
