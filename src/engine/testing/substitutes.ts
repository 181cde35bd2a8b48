import {
  formatBlock,
  formatInstance,
  formatModule,
  formatTarget,
  type InstanceAddress,
  type ModulePath,
} from "../../addresses/address.ts";
import type { ProviderConfigAddress } from "../../addresses/provider.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import type { Override, Overrides, RunBlock, TestFile } from "../../config/tests/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { convert } from "../../values/convert.ts";
import { STRING } from "../../values/type.ts";
import { isMapping, type Value } from "../../values/value.ts";
import type { Step } from "../model/events.ts";
import { newSalt } from "../model/hashing.ts";
import type { Substitutes } from "../model/substitutes.ts";
import type { Provider } from "../ports/provider.ts";
import { type FileProviders, mockedObject } from "./file-providers.ts";
import type { FileValues } from "./file-values.ts";
import { mockProvider } from "./mock-provider.ts";
import type { ChosenProvider } from "./provider-choice.ts";

/** A block's own overrides win over its file's, and those over a mock provider's. */
export function overridesFor(file: TestFile, run: RunBlock, provider?: ChosenProvider): Overrides {
  const mocked = provider?.block.kind === "mock" ? provider.block.overrides : [];
  return new Map([...mocked, ...file.overrides, ...run.overrides]);
}

export function allOverrides(file: TestFile, run: RunBlock, providers: readonly ChosenProvider[]): Set<Override> {
  return new Set([undefined, ...providers].flatMap((provider) => [...overridesFor(file, run, provider).values()]));
}

/** The providers, mocks and overrides of one `run` block. */
export class RunSubstitutes implements Substitutes {
  readonly mocksHosts: boolean;
  private readonly seed = newSalt();
  private readonly overrides: Overrides;
  private readonly chosen = new Map<string, ChosenProvider & { readonly overrides: Overrides }>();
  private readonly objects = new Map<Override, Value | undefined>();
  private readonly outputs = new Map<Override, ReadonlyMap<string, string>>();

  constructor(
    file: TestFile,
    run: RunBlock,
    chosen: readonly ChosenProvider[],
    private readonly providers: FileProviders,
    fileValues: FileValues,
    diagnostics: Diagnostics,
  ) {
    this.mocksHosts = file.mocksHosts;
    this.overrides = overridesFor(file, run);
    for (const each of chosen)
      this.chosen.set(providerKey({ ...each, module: [] }), { ...each, overrides: overridesFor(file, run, each) });
    for (const override of allOverrides(file, run, chosen)) {
      const object = mockedObject(override, fileValues, diagnostics);
      this.objects.set(override, object);
      const { target } = override;
      if (target.kind === "block" && target.mode === "provisioner")
        this.outputs.set(override, textsOf(object, override, diagnostics));
    }
  }

  provider(address: ProviderConfigAddress): Provider | undefined {
    const chosen = this.chosen.get(providerKey(address));
    return chosen && this.providers.get(chosen.block)?.provider;
  }

  mock(address: InstanceAddress, providerAddress: ProviderConfigAddress, provider: Provider): Provider | undefined {
    const chosen = this.chosen.get(providerKey(providerAddress));
    const seed = `${this.seed} ${formatInstance(address)}`;
    const override = overrideOf(chosen?.overrides ?? this.overrides, address);
    if (override)
      return mockProvider(provider, { ...override, values: this.objects.get(override), isOverride: true, seed });
    if (chosen?.block.kind !== "mock") return undefined;
    const key = address.mode === "managed" ? address.type : `${address.mode}.${address.type}`;
    const { duringPlan = false, range } = chosen.block.defaults.get(key) ?? {};
    const values = this.providers.get(chosen.block)?.defaults.get(key);
    return mockProvider(provider, { values, duringPlan, isOverride: false, seed, range });
  }

  moduleOutputs(path: ModulePath): ReadonlyMap<string, Value> | undefined {
    const last = path.at(-1);
    if (!last) return undefined;
    const everyInstance = [...path.slice(0, -1), { ...last, key: undefined }];
    const override = this.overrides.get(formatModule(path)) ?? this.overrides.get(formatModule(everyInstance));
    return override && entriesOf(this.objects.get(override));
  }

  commandOutput({ address }: Step): ReadonlyMap<string, string> | undefined {
    const override = overrideOf(this.overrides, address);
    return override && this.outputs.get(override);
  }
}

/** One that names the instance wins over one that names its block. */
function overrideOf(overrides: Overrides, address: InstanceAddress): Override | undefined {
  return overrides.get(formatInstance(address)) ?? overrides.get(formatBlock(address));
}

function entriesOf(object: Value | undefined): ReadonlyMap<string, Value> {
  return object && isMapping(object) ? object.entries : new Map();
}

function textsOf(
  object: Value | undefined,
  { target, values }: Override,
  diagnostics: Diagnostics,
): Map<string, string> {
  const texts = new Map<string, string>();
  for (const [name, value] of entriesOf(object)) {
    const text = convert(value, STRING);
    if ("value" in text && text.value.kind === "string") texts.set(name, text.value.value);
    else {
      const detail = `"${name}" must be a string, as every output of ${formatTarget(target)} is. For more, use jsonencode.`;
      diagnostics.push(error("Invalid provisioner output", detail, values?.range));
    }
  }
  return texts;
}
