export interface ProviderSource {
  readonly host: string;
  readonly namespace: string;
  readonly type: string;
}

/** One `provider` block. `module` holds call names only: a module with providers has no instance keys. */
export interface ProviderConfigAddress {
  readonly module: readonly string[];
  readonly source: ProviderSource;
  readonly alias: string | undefined;
  /** Set when the block has `for_each`. */
  readonly key?: string | undefined;
}

export const TERRAFORM_REGISTRY = "registry.terraform.io";
export const OPENTOFU_REGISTRY = "registry.opentofu.org";
export const BUILTIN_PROVIDER: ProviderSource = { host: "terraform.io", namespace: "builtin", type: "terraform" };

export function formatSource({ host, namespace, type }: ProviderSource): string {
  return `${host}/${namespace}/${type}`;
}

/** Equal for two addresses of one provider: both public registries count as one. */
export function providerId(source: ProviderSource): string {
  return formatSource(source.host === OPENTOFU_REGISTRY ? { ...source, host: TERRAFORM_REGISTRY } : source);
}

/** `module.a.provider["registry.terraform.io/hashicorp/aws"].west`, as state holds it. */
export function formatProviderConfig({ module, source, alias }: ProviderConfigAddress): string {
  const prefix = module.map((name) => `module.${name}.`).join("");
  return `${prefix}provider["${formatSource(source)}"]${alias === undefined ? "" : `.${alias}`}`;
}
