import { JsonNumber, parseJson } from "../../src/values/json.ts";

// biome-ignore lint/suspicious/noExplicitAny: documents of two programs, compared whole
export type Document = any;

/** Keys come sorted, and a number that a double would round becomes a string of its digits. */
export function readDocument(text: string): Document {
  const plain = (json: unknown): Document => {
    if (json instanceof JsonNumber)
      return String(Number(json.text)) === json.text ? Number(json.text) : `#${json.text}`;
    if (Array.isArray(json)) return json.map(plain);
    if (!(json instanceof Map)) return json;
    return Object.fromEntries([...json.keys()].sort().map((key) => [key, plain(json.get(key))]));
  };
  return plain(parseJson(text.replaceAll("registry.opentofu.org", "registry.terraform.io")));
}

function sorted(items: Document[] | undefined, key: (item: Document) => unknown = (item) => item) {
  const text = (item: Document) => JSON.stringify(key(item));
  return items?.toSorted((left, right) => (text(left) < text(right) ? -1 : Number(text(left) > text(right))));
}

function eachModule(module: Document, visit: (module: Document) => void) {
  if (!module) return;
  module.child_modules &&= sorted(module.child_modules, (child) => child.address);
  visit(module);
  for (const child of module.child_modules ?? []) eachModule(child, visit);
}

/** `show -json` of a state, without what names the program. */
export function normaliseShown(shown: Document) {
  delete shown?.terraform_version;
  eachModule(shown?.values?.root_module, (module) => {
    for (const resource of module.resources ?? []) {
      if (resource.deposed_key) resource.deposed_key = "KEY";
    }
  });
  return shown;
}

/** `show -json` of a plan, less the keys that only one of the stock tools writes: Stemform writes those of both. */
export function normalisePlan(plan: Document, oracle: string) {
  delete plan.terraform_version;
  delete plan.timestamp;
  if (oracle === "tofu") {
    delete plan.applyable;
    delete plan.complete;
    dropIdentities(plan);
  } else dropConfigurationDetails(plan.configuration.root_module);
  normaliseShown(plan.prior_state);
  eachModule(plan.planned_values.root_module, () => {});
  for (const key of ["resource_changes", "resource_drift"]) {
    for (const change of plan[key] ?? []) if (change.deposed) change.deposed = "KEY";
  }
  plan.relevant_attributes &&= sorted(plan.relevant_attributes);
  return plan;
}

function dropIdentities(plan: Document) {
  for (const { change } of [...(plan.resource_changes ?? []), ...(plan.resource_drift ?? [])]) {
    delete change.before_identity;
    delete change.after_identity;
  }
  for (const values of [plan.planned_values, plan.prior_state?.values]) {
    eachModule(values?.root_module, (module) => {
      for (const resource of module.resources ?? []) {
        delete resource.identity;
        delete resource.identity_schema_version;
      }
    });
  }
}

function dropConfigurationDetails(module: Document) {
  module.resources &&= module.resources.filter(({ mode }: Document) => mode !== "ephemeral");
  for (const variable of Object.values<Document>(module.variables ?? {})) {
    for (const key of ["type", "required", "ephemeral"]) delete variable[key];
  }
  for (const output of Object.values<Document>(module.outputs ?? {})) delete output.ephemeral;
  for (const call of Object.values<Document>(module.module_calls ?? {})) dropConfigurationDetails(call.module);
}

/** A state file's content. A missing file is the same as one that holds nothing. */
export function normaliseState(state: Document = {}) {
  for (const resource of state.resources ?? []) {
    for (const instance of resource.instances) {
      if (instance.deposed) instance.deposed = "KEY";
      if (!instance.identity) delete instance.identity_schema_version;
      delete instance.stemform;
      instance.sensitive_attributes = sorted(instance.sensitive_attributes);
    }
  }
  for (const check of state.check_results ?? []) check.objects = sorted(check.objects ?? []);
  // The stock tools may leave an entry without instances after a failure. It means nothing to any reader.
  const occupied = (state.resources ?? []).filter(({ instances }: Document) => instances.length > 0);
  return {
    outputs: state.outputs ?? {},
    resources: sorted(occupied, ({ module, mode, type, name }) => [module ?? "", mode, type, name]),
    checks: sorted(state.check_results ?? [], (check) => check.config_addr),
  };
}

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** Numbers random ids in order of appearance, so that one which should have stayed, or changed, is noticed. */
export class IdMask {
  private readonly names = new Map<string, string>();
  private readonly numbers = new Set<string>();

  apply(document: Document): Document {
    const text = JSON.stringify(document);
    for (const [, digits] of text.matchAll(/"(?:id|random)":"(\d{12,19})"/g)) this.numbers.add(digits);
    const masked = text
      .replace(UUID, (id) => this.nameOf(id))
      .replace(/\d{12,19}/g, (digits) => (this.numbers.has(digits) ? this.nameOf(digits) : digits));
    return JSON.parse(masked);
  }

  private nameOf(id: string) {
    if (!this.names.has(id)) this.names.set(id, `ID${this.names.size + 1}`);
    return this.names.get(id) ?? id;
  }
}
