import { boolValue, listValue, stringValue } from "../../values/construct.ts";
import { BOOL, listType, STRING } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { FunctionError } from "../function.ts";
import { bigIntegerAt, integerAt, textAt } from "./arguments.ts";
import {
  formatAddress,
  formatNetwork,
  type Network,
  networkOf,
  parseAddress,
  parseNetwork,
  sizeOf,
  unmapped,
} from "./ip-address.ts";
import { type Family, fromTexts, number, text, textFunction } from "./signature.ts";

export const NETWORK_FUNCTIONS: Family = {
  cidrhost: {
    parameters: [text("prefix"), number("hostnum")],
    returns: STRING,
    neverNull: true,
    call(args) {
      const network = prefixOf(textAt(args, 0));
      const host = bigIntegerAt(args, 1);
      const size = sizeOf(network);
      if (host >= size || host < -size) throw new FunctionError(`a /${network.length} has only ${size} addresses`, 1);
      return stringValue(formatAddress({ value: network.value + ((host + size) % size), bits: network.bits }));
    },
  },
  cidrnetmask: textFunction(["prefix"], (prefix) => {
    const network = prefixOf(prefix);
    if (unmapped(network).bits !== 32) throw new FunctionError("only an IPv4 network has a netmask", 0);
    return formatAddress({ value: (1n << BigInt(network.bits)) - sizeOf(network), bits: network.bits });
  }),
  cidrsubnet: {
    parameters: [text("prefix"), number("newbits"), number("netnum")],
    returns: STRING,
    neverNull: true,
    call(args) {
      const network = prefixOf(textAt(args, 0));
      const first = firstSubnet(network, args, 1, -network.length);
      const position = bigIntegerAt(args, 2);
      // Terraform lets `newbits` be negative, and then keeps the bits of the address that the new length drops.
      const count = first.length < network.length ? 1n << BigInt(first.length) : sizeOf(network) / sizeOf(first);
      if (position < 0n || position >= count) throw new FunctionError(`must be between 0 and ${count - 1n}`, 2);
      return stringValue(formatNetwork({ ...first, value: network.value | (position * sizeOf(first)) }));
    },
  },
  cidrsubnets: {
    parameters: [text("prefix")],
    variadic: number("newbits"),
    returns: listType(STRING),
    neverNull: true,
    call: consecutiveSubnets,
  },
  cidrcontains: {
    ...fromTexts(["containing_prefix", "contained_ip_or_prefix"], BOOL, contains),
    neverNull: false,
  },
};

function prefixOf(prefix: string): Network {
  const network = parseNetwork(prefix);
  if (!network) throw new FunctionError('must be a network in CIDR notation, such as "10.0.0.0/16"', 0);
  return network;
}

function firstSubnet(network: Network, args: readonly Value[], index: number, leastBits: number): Network {
  const added = integerAt(args, index);
  if (added < leastBits) throw new FunctionError(`must be at least ${leastBits}`, index);
  const spare = network.bits - network.length;
  if (added > spare) throw new FunctionError(`a /${network.length} can grow by only ${spare} bits`, index);
  return networkOf(network, network.length + added);
}

function consecutiveSubnets(args: readonly Value[]): Value {
  const network = prefixOf(textAt(args, 0));
  const subnets: Value[] = [];
  let used = 0n;
  for (let index = 1; index < args.length; index++) {
    const first = firstSubnet(network, args, index, 1);
    const size = sizeOf(first);
    const offset = ((used + size - 1n) / size) * size;
    used = offset + size;
    if (used > sizeOf(network)) throw new FunctionError(`no room is left for a /${first.length}`, index);
    subnets.push(stringValue(formatNetwork({ ...first, value: network.value + offset })));
  }
  return listValue(STRING, subnets);
}

function contains(prefix: string, candidate: string): Value {
  const network = prefixOf(prefix);
  const address = parseAddress(candidate);
  const inner = address ? networkOf(address, address.bits) : parseNetwork(candidate);
  if (!inner) throw new FunctionError("must be an IP address, or a network in CIDR notation", 1);
  const [outerStart, innerStart] = [unmapped(network), unmapped(inner)];
  if (outerStart.bits !== innerStart.bits) throw new FunctionError("an IPv4 and an IPv6 address cannot be compared");
  const offset = innerStart.value - outerStart.value;
  return boolValue(offset >= 0n && offset + sizeOf(inner) <= sizeOf(network));
}
