// Starts the page. Whatever goes wrong ends in a message, never in a blank page.

import "./shared/theme.css";
import "./shell/messages.css";
import "./shell/shell.css";

import { Client } from "./api/client.js";
import { el, fill } from "./shared/dom.js";
import { type Page, mountApp } from "./shell/app.js";
import { Launch } from "./shell/launch.js";
import { showFailure, waitForTrace } from "./shell/loading.js";
import { Messages, isTokenRefused, messageOf } from "./shell/messages.js";
import { Theme } from "./shell/theme.js";

async function start(page: Page): Promise<void> {
  const { parent, client, messages } = page;
  const status = await waitForTrace(client, parent, messages);
  if (status.state === "failed") {
    const back = status.launch && el("button", { onclick: () => location.reload() }, "Back to the form");
    return showFailure(parent, "The trace could not be opened", status.error ?? "", back);
  }
  const trace = await client.call("trace", {});
  const form = status.launch && new Launch(client, status.instance, status.launch).element;
  if (trace.runs.length > 0) return mountApp(page, trace, status.instance, form);
  document.title = "Record - wakeline";
  fill(parent, el("main", { class: "waiting" }, el("h1", {}, "Record a program"), form));
}

const parent = el("div", { class: "page" });
const messages = new Messages();
fill(document.getElementById("app") ?? document.body, messages.banner, parent, messages.notice, messages.announcer);
addEventListener("error", ({ error }) => error !== null && messages.report(error));
addEventListener("unhandledrejection", ({ reason }) => messages.report(reason));

start({ parent, client: new Client(new URL(location.href)), messages, theme: new Theme() }).catch((error: unknown) => {
  if (isTokenRefused(error)) return showFailure(parent, "The server refuses this page's token", messageOf(error));
  showFailure(parent, "The page could not start", `${messageOf(error)}\nhelp: reload the page`);
});
