import type { Json } from "../values/json.ts";
import { Fields } from "./fields.ts";
import { objectJson } from "./object-json.ts";
import type { RecordedDelegate, RecordedHost, RecordedOn } from "./run-record.ts";

export function hostJson(host: RecordedHost): Json {
  return objectJson({
    type: host.type,
    host: host.host,
    port: host.port,
    user: host.user,
    bastion_host: host.bastionHost,
    bastion_port: host.bastionPort,
    bastion_user: host.bastionUser,
    proxy_command: host.proxyCommand,
    key: host.key,
  });
}

export function readHost(fields: Fields): RecordedHost {
  return {
    type: fields.oneOf("type", ["ssh", "local"]),
    host: fields.text("host"),
    port: fields.optionalNumber("port"),
    user: fields.optionalText("user"),
    bastionHost: fields.optionalText("bastion_host"),
    bastionPort: fields.optionalNumber("bastion_port"),
    bastionUser: fields.optionalText("bastion_user"),
    proxyCommand: fields.optionalText("proxy_command"),
    key: fields.optionalText("key"),
  };
}

export function delegateJson({ host, object, identity }: RecordedDelegate): Json {
  return objectJson({ host: hostJson(host), object, identity });
}

export function readDelegate(fields: Fields): RecordedDelegate {
  return {
    host: readHost(new Fields(fields.raw("host"), "a host")),
    object: fields.optionalText("object"),
    identity: fields.optionalText("identity"),
  };
}

export function onJson({ group, hosts }: RecordedOn): Json {
  return objectJson({ group, hosts: hosts.map(delegateJson) });
}

export function readOn(fields: Fields): RecordedOn {
  return {
    group: fields.flag("group"),
    hosts: fields.list("hosts").map((json) => readDelegate(new Fields(json, "a host"))),
  };
}
