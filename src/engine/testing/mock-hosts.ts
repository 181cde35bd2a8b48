import type { Host, Outcome, Transport } from "../ports/transport.ts";

const SUCCESS: Outcome = { failure: undefined, output: new Map(), files: [] };

const HOST: Host = {
  key: undefined,
  run: async () => SUCCESS,
  runStock: async () => undefined,
  uploadStock: async () => undefined,
  inspect: async (files) => files.map(({ path }) => ({ path })),
  read: async () => undefined,
  remove: async () => {},
  dial: () => Promise.reject(new Error("the host is mocked")),
};

/** Everything succeeds, and nothing is executed or connected to. An address that a mock invents may be somebody's. */
export const MOCK_HOSTS: Transport = {
  connect: async () => HOST,
  runLocal: async () => SUCCESS,
  probe: async () => undefined,
  // Nothing can connect to port 0.
  listen: async () => ({ host: "127.0.0.1", port: 0, close: async () => {} }),
  close: async () => {},
};
