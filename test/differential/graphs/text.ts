import { type Block, type Body, earlier, instancesOf, keysOf, nameOf, type Reference, type Step } from "./model.ts";
import { NO_STATE, stateText } from "./outcome.ts";

const ATTRIBUTES = ["id", "output", "id", "input"];
const READABLE = { module: ["p", "q"], data: ["outputs.p", "outputs.q"] };

function choose<T>(options: T[], form: number) {
  return options[form % options.length];
}

function ownKey(body: Body, block: Block) {
  const own = keysOf(body, block);
  return own && (own.counted ? "count.index" : "each.key");
}

/** The instance of `target` with the reader's own key, if there is one for each of the reader's. */
function counterpart(body: Body, block: Block, target: Block) {
  const theirs = keysOf(body, target)?.keys;
  const paired = theirs && keysOf(body, block)?.keys.every((key) => theirs.includes(key));
  return paired && theirs.length > 0 && keysOf(body, block)?.counted === keysOf(body, target)?.counted
    ? [`${nameOf(target)}[${ownKey(body, block)}]`]
    : [];
}

function readingOf(body: Body, block: Block, target: Block, form: number) {
  const name = nameOf(target);
  if (target.kind === "variable" || target.kind === "local") return name;
  const attribute = choose(READABLE[target.kind] ?? ATTRIBUTES, form);
  const single = [...instancesOf(body, target).slice(0, 1), ...counterpart(body, block, target)];
  const forms = single.map((instance) => `${instance}.${attribute}`);
  const repeated = keysOf(body, target);
  if (repeated?.counted) {
    const index = keysOf(body, block)?.counted ? "count.index" : "1";
    forms.push(`${name}[*].${attribute}`, `length(${name})`);
    if (repeated.keys.length > 0) forms.push(`element(${name}.*.${attribute}, ${index})`);
  } else if (repeated) {
    forms.push(`values(${name})[*].${attribute}`, `{ for k, v in ${name} : k => v.${attribute} }`);
  } else if (target.kind === "module") forms.push(`${name}.${attribute}`, name);
  return choose(forms, form >> 2);
}

function holdsData({ kind, body }: Block): boolean {
  return kind === "data" || (body?.blocks.some(holdsData) ?? false);
}

function written(body: Body, block: Block, use: Reference["use"]) {
  return block.references.flatMap(({ id, form, use: given }) => {
    const target = given === use && earlier(body, block, id);
    if (!target) return [];
    if (use === "input" || use === "trigger") return [readingOf(body, block, target, form)];
    const whole = [nameOf(target), nameOf(target), ...instancesOf(body, target).slice(0, 1)];
    // OpenTofu reads a data source too early if a depends_on that should hold it back has a key.
    if (use === "depends_on" && holdsData(block)) whole.length = 1;
    if (use === "depends_on") return target.kind === "variable" || target.kind === "local" ? [] : [choose(whole, form)];
    if (target.kind !== "resource" || instancesOf(body, target).length === 0) return [];
    const single = [...instancesOf(body, target).slice(0, 1), ...counterpart(body, block, target)];
    const attributes = single.map((instance) => `${instance}.${choose(ATTRIBUTES, form)}`);
    return [choose([...whole, ...single, ...attributes], form >> 2)];
  });
}

function tuple(body: Body, block: Block, use: "input" | "trigger") {
  const literal = use === "input" ? `"v${block.value}"` : `"t${block.trigger}"`;
  const own = block.sensitive && use === "input" ? `sensitive(${literal})` : literal;
  const key = use === "input" && block.id % 2 === 0 ? (ownKey(body, block) ?? []) : [];
  const items = [own, key, written(body, block, use)].flat();
  return items.length === 1 ? own : `[${items.join(", ")}]`;
}

function list(name: string, items: string[]) {
  return items.length > 0 ? [`${name} = [${items.join(", ")}]`] : [];
}

function repetition(body: Body, block: Block) {
  const own = keysOf(body, block);
  if (!own) return [];
  const model = block.repetition.kind === "like" && earlier(body, block, block.repetition.id);
  if (own.counted) return [`count = ${model ? `length(${nameOf(model)})` : own.keys.length}`];
  return [`for_each = ${model ? nameOf(model) : `toset(${JSON.stringify(own.keys)})`}`];
}

function nested(header: string, lines: string[]) {
  return lines.length > 0 ? [`${header} {`, ...lines.map((line) => `  ${line}`), "}"] : [];
}

function postcondition({ checked }: Block, condition: string) {
  return nested("postcondition", checked ? [`condition = ${condition}`, 'error_message = "No."'] : []);
}

function provisioners(body: Body, block: Block, log: string) {
  const { fails } = block;
  if (!block.provisioned && !fails) return [];
  const key = ownKey(body, block);
  return (["create", "destroy"] as const).flatMap((when) => {
    const failing = fails?.when === when;
    const test = fails?.firstOnly && key ? `test \${${key}} != 0 -a \${${key}} != a` : "false";
    return nested('provisioner "local-exec"', [
      `command = "echo ${when} \${self.id} >> ${log}${failing ? `; ${test}` : ""}"`,
      ...(when === "destroy" ? ["when = destroy"] : []),
      ...(failing && fails.tolerated ? ["on_failure = continue"] : []),
    ]);
  });
}

/** The files of a configuration. Where anything is sensitive, so is every root output. */
export function configurationOf(history: string, root: Body) {
  const result: Pick<Step, "files" | "modules"> = { files: {}, modules: {} };
  const hasSecrets = (body: Body): boolean =>
    body.blocks.some((block) => block.sensitive || (block.body && hasSecrets(block.body)));

  const linesOf = (body: Body, block: Block, path: string[]) => {
    const input = tuple(body, block, "input");
    const trigger = tuple(body, block, "trigger");
    const dependsOn = list("depends_on", written(body, block, "depends_on"));
    switch (block.kind) {
      case "variable":
        return [`variable "${block.name}" {}`];
      case "local":
        return nested("locals", [`${block.name} = ${input}`]);
      case "output": {
        const sensitive = body === root && hasSecrets(root) ? ["sensitive = true"] : [];
        return nested(`output "${block.name}"`, [`value = ${input}`, ...sensitive, ...dependsOn]);
      }
      case "module": {
        if (block.body) write(block.body, [...path, block.name]);
        const inputs = [`source = "./${block.name}"`, `x = ${input}`, `y = ${trigger}`];
        return nested(`module "${block.name}"`, [...repetition(body, block), ...inputs, ...dependsOn]);
      }
      case "data":
        result.files[`${history}_remote.tfstate`] = stateText(NO_STATE);
        return nested(`data "terraform_remote_state" "${block.name}"`, [
          ...repetition(body, block),
          'backend = "local"',
          `config = { path = "${history}_remote.tfstate" }`,
          `defaults = { p = ${input}, q = ${trigger} }`,
          ...dependsOn,
          ...nested("lifecycle", postcondition(block, 'self.backend == "local"')),
        ]);
      case "resource":
        return nested(`resource "terraform_data" "${block.name}"`, [
          ...repetition(body, block),
          `input = ${input}`,
          `triggers_replace = ${trigger}`,
          ...dependsOn,
          ...nested("lifecycle", [
            ...(block.createBeforeDestroy ? ["create_before_destroy = true"] : []),
            ...(block.ignoreChanges ? [`ignore_changes = ${block.ignoreChanges}`] : []),
            ...list("replace_triggered_by", written(body, block, "replace_triggered_by")),
            ...postcondition(block, 'self.id != ""'),
          ]),
          ...provisioners(body, block, `${history}_effects.log`),
        ]);
    }
  };
  const write = (body: Body, path: string[]) => {
    const lines = [...body.blocks.flatMap((block) => linesOf(body, block, path)), ...body.statements];
    result.files[[...path, `${history}_main.tf`].join("/")] = `${lines.join("\n")}\n`;
    if (path.length > 0) result.modules[path.join(".")] = path.join("/");
  };
  write(root, []);
  return result;
}
