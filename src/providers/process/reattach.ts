import { providerId } from "../../addresses/provider.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { keysOf, member, parseDocument, textOf } from "../../network/documents.ts";
import { parseProviderSource } from "../../syntax/addresses.ts";
import { type Environment, type Handshake, parseHandshake } from "./handshake.ts";

/** The plugins that are running already, as under a debugger, by `providerId`. */
export function reattachedPlugins({ TF_REATTACH_PROVIDERS: text }: Environment): Map<string, Handshake> {
  try {
    const json = text ? parseDocument(Buffer.from(text), "it") : undefined;
    return new Map(keysOf(json).map((address) => entry(address, member(json, address))));
  } catch (cause) {
    return fail(
      "Invalid TF_REATTACH_PROVIDERS",
      `Set it to what the provider prints under -debug, or unset it: ${messageOf(cause)}`,
    );
  }
}

function entry(address: string, json: unknown): [string, Handshake] {
  const source = parseProviderSource(address);
  if (!source) throw new Error(`"${address}" is not a provider's address.`);
  const [network, place] = ["Network", "String"].map((name) => textOf(member(json, "Addr", name)));
  const version = member(json, "ProtocolVersion") || 5;
  return [providerId(source), parseHandshake(`1|${version}|${network}|${place}|${textOf(member(json, "Protocol"))}`)];
}
