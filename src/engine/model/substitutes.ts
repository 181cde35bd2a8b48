import type { InstanceAddress, ModulePath } from "../../addresses/address.ts";
import type { ProviderConfigAddress } from "../../addresses/provider.ts";
import type { Value } from "../../values/value.ts";
import type { Provider } from "../ports/provider.ts";
import type { Step } from "./events.ts";

/** What a test puts in place of parts of the configuration. Undefined always means "the real thing". */
export interface Substitutes {
  /** The transport is a mock, so there is nothing to wait for. */
  readonly mocksHosts: boolean;
  /** A provider that the test file has configured, and will close. */
  provider(address: ProviderConfigAddress): Provider | undefined;
  /** What answers for one instance in place of its provider. */
  mock(address: InstanceAddress, providerAddress: ProviderConfigAddress, provider: Provider): Provider | undefined;
  /** The outputs of a module instance whose contents are left out. */
  moduleOutputs(path: ModulePath): ReadonlyMap<string, Value> | undefined;
  /** The outputs of a step whose commands are not executed. */
  commandOutput(step: Step): ReadonlyMap<string, string> | undefined;
}
