import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { basename } from "node:path";
import ssh2, { type AnyAuthMethod, type BaseAgent, type ParsedKey } from "ssh2";
import { ConnectError } from "../../engine/ports/transport.ts";
import { atMost } from "../deadline.ts";
import { findPublicKeys, parsePrivateKey, publicKeyText } from "./keys.ts";
import { serverSays } from "./link.ts";
import { addressOf, type Hop } from "./route.ts";

/** The ways to log in to a hop, in Terraform's order. What the configuration gives comes before what is lying around. */
export function loginMethods(hop: Hop): AnyAuthMethod[] {
  const { user: username, password, privateKey, passphrase, agent } = hop;
  const withKey = (text: string): AnyAuthMethod[] => {
    const key = parsePrivateKey(text, passphrase);
    return key instanceof Error ? [] : [{ type: "publickey", username, key }];
  };
  const methods = privateKey === undefined ? [] : withKey(privateKey);
  if (password !== undefined) {
    methods.push({ type: "password", username, password });
    methods.push({
      type: "keyboard-interactive",
      username,
      prompt: (_name, _instructions, _language, prompts, finish) => finish(prompts.map(() => password)),
    });
  }
  if (agent) methods.push({ type: "agent", username, agent: orderedAgent(agent, hop.identityFiles) });
  return [...methods, ...hop.identityFiles.flatMap((file) => withKey(readOrNothing(file)))];
}

export function loginRefused(hop: Hop, words: string, offered?: readonly string[]): ConnectError {
  const tried = [
    ...(hop.privateKey ? [hop.certificate ? "private_key with its certificate" : "private_key"] : []),
    ...(hop.password ? ["password"] : []),
    ...(hop.agent ? ["the agent's keys"] : []),
    ...hop.identityFiles,
  ];
  const cause =
    tried.length > 0
      ? `it did not accept ${tried.join(", ")}`
      : "there is nothing to log in with. Set private_key or password, or start an SSH agent";
  const hint = offered?.length ? ` (it allows: ${offered.join(", ").replace(/[^\w ,@.-]/g, "")})` : "";
  return new ConnectError(
    "authentication",
    `authentication failed for ${hop.user}@${addressOf(hop)}: ${cause}${hint}${serverSays(words)}`,
  );
}

/** Whether there are certificates or hardware keys, which ssh2 passes over. */
export async function hasKeysForOpenSsh({ agent, identityFiles }: Hop): Promise<boolean> {
  const special = /-cert-v01@|sk-(ssh|ecdsa)-/;
  if (identityFiles.some((file) => special.test(readOrNothing(`${file}.pub`)))) return true;
  if (!agent) return false;
  const socket = connect(agent.socket);
  const answer = new Promise<boolean>((resolve) => {
    socket.on("error", () => resolve(false)).on("data", (list) => resolve(special.test(list.toString("latin1"))));
  });
  const requestIdentities = Buffer.from([0, 0, 0, 1, 11]);
  socket.write(requestIdentities);
  return (await atMost(2000, undefined, answer).finally(() => socket.destroy())) ?? false;
}

/** A server allows few attempts, so the keys that the user has singled out go first. */
function orderedAgent({ socket, preferred, only }: NonNullable<Hop["agent"]>, files: readonly string[]): BaseAgent {
  const agent = new ssh2.OpenSSHAgent(socket);
  const list = agent.getIdentities.bind(agent);
  const named = [...(preferred ? [preferred] : []), ...files];
  const wanted = named.flatMap((file) => findPublicKeys(readOrNothing(file.endsWith(".pub") ? file : `${file}.pub`)));
  const isWanted = (key: ParsedKey): boolean =>
    wanted.includes(publicKeyText(key.getPublicSSH())) ||
    named.some((name) => basename(name) === basename(key.comment));
  agent.getIdentities = (done) =>
    list((error, found) => {
      const keys = (found ?? []) as ParsedKey[];
      done(error, [...keys.filter(isWanted), ...(only ? [] : keys.filter((key) => !isWanted(key)))]);
    });
  return agent;
}

function readOrNothing(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
