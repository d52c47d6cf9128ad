// Start: sign in, then show the console until the session ends.

import { watchAlerts } from "./alerts.js";
import { get, server } from "./api.js";
import { fill } from "./dom.js";
import { signIn, useLink } from "./pages/login.js";
import { startRouter } from "./router.js";
import { me } from "./session.js";
import { shell } from "./shell.js";
import { chosenTheme, useTheme } from "./theme.js";

const app = document.getElementById("app");
const offline = document.getElementById("offline");
const linkSecret = () => new URLSearchParams(location.hash.slice(1)).get("link");

useTheme(chosenTheme());
server.addEventListener("lost", () => (offline.hidden = false));
server.addEventListener("reached", () => (offline.hidden = true));
addEventListener("hashchange", () => linkSecret() && location.reload());

const secret = linkSecret();
Object.assign(me, await (secret ? useLink(app, secret) : get("me").catch(() => signIn(app))));

// Reloading leaves no picture or name of the ended session in the page.
server.addEventListener("signed-out", () => location.reload());
fill(app, shell());
startRouter(app.querySelector("main"));
watchAlerts();
