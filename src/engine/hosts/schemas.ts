import type { ProvisionerType } from "../../config/model.ts";
import { blockSchema } from "../../schema/build.ts";
import type { AttributeSchema, BlockSchema } from "../../schema/schema.ts";
import { BOOL, DYNAMIC, listType, mapType, NUMBER, STRING, type Type } from "../../values/type.ts";

const optional = (type: Type): AttributeSchema => ({ type, optional: true });
const required = (type: Type): AttributeSchema => ({ type, required: true });
const TEXT = optional(STRING);
const FLAG = optional(BOOL);
const WHOLE = optional(NUMBER);
const TEXTS = optional(listType(STRING));
const SUDO = { sudo: FLAG, run_as: TEXT };
const PLACE = { environment: optional(mapType(STRING)), working_dir: TEXT };

/** `inline` is a list of commands or one script, so its type is checked where it is read. */
const REMOTE = { inline: optional(DYNAMIC), script: TEXT, scripts: TEXTS };
const LOCAL = { command: required(STRING), interpreter: TEXTS, quiet: FLAG, ...PLACE };
const STOCK_FILE = { source: TEXT, content: TEXT, destination: required(STRING) };
const FILE = { ...STOCK_FILE, mode: TEXT, owner: TEXT, group: TEXT, track: FLAG };
const TRIES = { timeout: TEXT, retries: WHOLE, retry_delay: TEXT };
const RUN = { triggers: optional(DYNAMIC), sensitive: FLAG, ...TRIES };

export const NESTED_SCHEMAS: Readonly<Record<ProvisionerType, BlockSchema>> = {
  "local-exec": blockSchema(LOCAL),
  "remote-exec": blockSchema(REMOTE),
  file: blockSchema(STOCK_FILE),
};

export const NAMED_SCHEMAS: Readonly<Record<ProvisionerType, BlockSchema>> = {
  "local-exec": blockSchema({ ...RUN, ...LOCAL, ...SUDO }),
  "remote-exec": blockSchema(
    { ...RUN, ...REMOTE, ...PLACE, ...SUDO, pty: FLAG, reboot: FLAG, prune: FLAG, new_host_key: FLAG },
    { file: { nesting: "list", block: blockSchema(FILE) } },
  ),
  file: blockSchema({ ...RUN, ...FILE, ...SUDO, prune: FLAG }),
};

const HOOK = { inline: REMOTE.inline, script: TEXT, command: TEXT, interpreter: TEXTS, ...TRIES, ...PLACE, ...SUDO };

export const HOOK_SCHEMA: BlockSchema = blockSchema(HOOK);

export const EXPECT_SCHEMA: BlockSchema = blockSchema({ ...HOOK, adopt: FLAG });

export const VERIFY_SCHEMA: BlockSchema = blockSchema(
  {
    inline: REMOTE.inline,
    command: TEXT,
    interpreter: TEXTS,
    timeout: TEXT,
    interval: TEXT,
    ...SUDO,
    sensitive: FLAG,
    ...PLACE,
  },
  {
    http: {
      nesting: "single",
      block: blockSchema({
        url: required(STRING),
        status: WHOLE,
        body_matches: TEXT,
        headers: optional(mapType(STRING)),
        ca_cert_pem: TEXT,
        client_cert_pem: TEXT,
        client_key_pem: TEXT,
      }),
    },
    tcp: { nesting: "single", block: blockSchema({ host: required(STRING), port: required(NUMBER) }) },
  },
);

const ENDPOINT = {
  host: TEXT,
  port: WHOLE,
  user: TEXT,
  password: TEXT,
  private_key: TEXT,
  passphrase: TEXT,
  certificate: TEXT,
  host_key: TEXT,
};

export const CONNECTION_SCHEMA: BlockSchema = blockSchema({
  ...ENDPOINT,
  ...Object.fromEntries(Object.entries(ENDPOINT).map(([name, schema]) => [`bastion_${name}`, schema])),
  type: TEXT,
  timeout: TEXT,
  script_path: TEXT,
  target_platform: TEXT,
  sudo_password: TEXT,
  agent: FLAG,
  agent_identity: TEXT,
  known_hosts_file: TEXT,
  proxy_command: TEXT,
  proxy_scheme: TEXT,
  proxy_host: TEXT,
  proxy_port: WHOLE,
  proxy_user_name: TEXT,
  proxy_user_password: TEXT,
  // These belong to WinRM, which is refused by its type. Terraform ignores them for SSH.
  https: FLAG,
  insecure: FLAG,
  cacert: TEXT,
  use_ntlm: FLAG,
});
