import type { ProviderSource } from "../../addresses/provider.ts";
import { aliasedName } from "../../config/decode/provider.ts";
import type { MockValues, TestProvider } from "../../config/tests/model.ts";
import { type Diagnostics, error, hasErrors } from "../../diagnostics/diagnostic.ts";
import { decodeBody } from "../../schema/decode.ts";
import { objectValue } from "../../values/construct.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { isMapping, type Value } from "../../values/value.ts";
import type { Provider, ProviderCatalog } from "../ports/provider.ts";
import { reportProblems } from "../providers/subject.ts";
import type { FileValues } from "./file-values.ts";
import { mockProvider } from "./mock-provider.ts";

export interface ReadyProvider {
  readonly provider: Provider;
  /** A mock's `defaults`, under the keys of `MockData`. */
  readonly defaults: ReadonlyMap<string, Value | undefined>;
}

const NOTHING_GIVEN = { values: undefined, duringPlan: false, isOverride: false, seed: "", range: undefined };

/** A test file's providers. Each is configured once, and serves all its blocks and the cleanup. */
export class FileProviders {
  private readonly ready = new Map<TestProvider, ReadyProvider>();
  private readonly started: Provider[] = [];

  constructor(
    private readonly catalog: ProviderCatalog,
    private readonly values: FileValues,
  ) {}

  async configure(block: TestProvider, source: ProviderSource, diagnostics: Diagnostics): Promise<void> {
    const provider = await this.catalog.start(this.catalog.locked(source) ?? source);
    this.started.push(provider);
    if (block.kind === "mock") {
      const defaults = new Map(
        Array.from(block.defaults, ([key, mock]) => [key, mockedObject(mock, this.values, diagnostics)]),
      );
      this.ready.set(block, { provider: mockProvider(provider, NOTHING_GIVEN), defaults });
      return;
    }
    const config = decodeBody(block.body, provider.schema.provider, this.values.scope, diagnostics);
    this.values.secrets.collect(config);
    if (!config.whollyKnown && !hasErrors(diagnostics)) {
      const detail =
        "A setting is not known, because the run block that it comes from only plans. Let that block apply.";
      diagnostics.push(error("Reference to unknown value", detail, block.range));
    }
    if (hasErrors(diagnostics)) return;
    const place = { body: block.body, range: block.range, address: `provider.${aliasedName(block)}` };
    reportProblems((await provider.configure(unmarkDeep(config))).problems, place, diagnostics);
    this.ready.set(block, { provider, defaults: new Map() });
  }

  get(block: TestProvider): ReadyProvider | undefined {
    return this.ready.get(block);
  }

  async close(): Promise<void> {
    await Promise.all(this.started.splice(0).map((provider) => provider.close()));
  }
}

/** The `defaults`, `values`, `outputs` or `output` of a mock or an override. */
export function mockedObject({ values }: MockValues, file: FileValues, diagnostics: Diagnostics): Value | undefined {
  if (!values) return undefined;
  const own: Diagnostics = [];
  const value = file.evaluate(values, own);
  diagnostics.push(...own);
  if (hasErrors(own)) return undefined;
  const plain = unmarkDeep(value);
  if (isMapping(plain)) return objectValue(plain.entries);
  diagnostics.push(error("Invalid mock values", 'This must be an object, such as { id = "a" }.', values.range));
  return undefined;
}
