// The provider's blocks take their arguments from the language's own, by name, so that the two cannot drift apart.
import {
  CONNECTION_SCHEMA,
  EXPECT_SCHEMA,
  HOOK_SCHEMA,
  NAMED_SCHEMAS,
  VERIFY_SCHEMA,
} from "../engine/hosts/schemas.ts";
import { blockSchema } from "../schema/build.ts";
import type { AttributeSchema, BlockSchema } from "../schema/schema.ts";
import { BOOL, DYNAMIC, listType, mapType, NUMBER, STRING, type Type } from "../values/type.ts";

const optional = (type: Type): AttributeSchema => ({ type, optional: true });
const computed = (type: Type): AttributeSchema => ({ type, computed: true });

function pick({ attributes }: BlockSchema, names: readonly string[]): Record<string, AttributeSchema> {
  return Object.fromEntries([...attributes].filter(([name]) => names.includes(name)));
}

const CREDENTIAL = /(password|private_key|passphrase|proxy_command)$/;

export const PROVIDER_SCHEMA: BlockSchema = blockSchema(
  Object.fromEntries(
    [...CONNECTION_SCHEMA.attributes]
      .filter(([name]) => name !== "host")
      .map(([name, attribute]) => [name, { ...attribute, sensitive: CREDENTIAL.test(name) }]),
  ),
);

export const NOOP_SCHEMA: BlockSchema = blockSchema({ id: computed(STRING), triggers: optional(DYNAMIC) });

const RUN = NAMED_SCHEMAS["remote-exec"];
const SHELL = ["inline", "environment", "working_dir", "sudo", "run_as", "timeout"];
const TRIES = ["retries", "retry_delay"];
const HOOK = pick(HOOK_SCHEMA, [...SHELL, ...TRIES, "script", "command", "interpreter"]);

export const MUTATE_SCHEMA: BlockSchema = blockSchema(
  {
    ...pick(RUN, [...SHELL, ...TRIES, "script", "scripts", "triggers", "sensitive", "pty", "reboot"]),
    host: optional(STRING),
    machine_id: optional(STRING),
    id: computed(STRING),
    output: computed(mapType(STRING)),
    sensitive_output: { ...computed(mapType(STRING)), sensitive: true },
    status: computed(STRING),
    // An attribute, because Terraform withholds a tainted resource's private data from its delete.
    record: { ...computed(STRING), sensitive: true },
  },
  {
    ...Object.fromEntries([...RUN.blocks].filter(([name]) => name === "file")),
    expect: { nesting: "single", block: blockSchema({ ...HOOK, ...pick(EXPECT_SCHEMA, ["adopt"]) }) },
    destroy: { nesting: "single", block: blockSchema({ ...HOOK, on_failure: optional(STRING) }) },
  },
);

export const CHECK_SCHEMA: BlockSchema = blockSchema(
  {
    ...pick(VERIFY_SCHEMA, [...SHELL, "command", "interpreter", "interval", "sensitive"]),
    hosts: optional(listType(STRING)),
    enabled: optional(BOOL),
  },
  {
    ...Object.fromEntries([...VERIFY_SCHEMA.blocks].filter(([name]) => name === "http")),
    tcp: { nesting: "single", block: blockSchema({ host: optional(STRING), port: { type: NUMBER, required: true } }) },
  },
);
