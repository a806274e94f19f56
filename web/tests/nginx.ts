// Starts the system's nginx on loopback, as this user and with no file outside its own folder.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";

import { type Server, stop } from "./server.js";

/** The tests' browser resolves this to loopback. */
export const PORTAL = "portal.test";

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function isListening(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  const connected = once(socket, "connect").then(() => true);
  return connected.catch(() => false).finally(() => socket.destroy());
}

/** `locations` are the blocks of its one server. The URL has no slash at its end. */
export async function nginx(locations: string): Promise<Server> {
  const folder = mkdtempSync(join(tmpdir(), "nginx-"));
  const port = await freePort();
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
  const http = `access_log off; ${scratch.join(" ")} server { listen 127.0.0.1:${port}; ${locations} }`;
  writeFileSync(join(folder, "nginx.conf"), `daemon off; master_process off; pid pid; events {} http { ${http} }`);
  const env = { PATH: `${process.env.PATH}${delimiter}/usr/sbin` };
  const child = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { env, stdio: "inherit" });
  await once(child, "spawn").catch((cause: unknown) => {
    throw new Error("nginx cannot be started; install it", { cause });
  });
  while (!(await isListening(port))) {
    if (child.exitCode !== null) throw new Error("nginx ended at once");
    await setTimeout(20);
  }
  return {
    url: `http://${PORTAL}:${port}`,
    stop: () => stop(child).finally(() => rmSync(folder, { recursive: true })),
  };
}
