// WebKitGTK through its WebDriver server, on a display of its own. Playwright drives only its own
// build of WebKit, so this has the few methods of Playwright's Page that core.test.js calls.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const TIMEOUT_MS = 60_000;
const KEYS = { Enter: "\uE007", Escape: "\uE00C", ArrowRight: "\uE014", ArrowDown: "\uE015" };

async function poll(attempt, what) {
  for (const end = Date.now() + TIMEOUT_MS; Date.now() < end; await sleep(30))
    if (await attempt()) return;
  throw new Error(`gave up waiting for ${what}`);
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  server.close();
  return port;
}

async function request(method, url, body) {
  const response = await fetch(url, { method, body: body && JSON.stringify(body) });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`${method} ${url}: ${value.error}: ${value.message}`);
  return value;
}

class WebKitPage {
  constructor(session) {
    this.post = (path, body = {}) => request("POST", `${session}/${path}`, body);
    const act = (source) => this.post("actions", { actions: [source] });
    const point = (action) => act({ type: "pointer", id: "mouse", actions: [action] });
    const strike = (keys) => {
      const actions = keys.flatMap((value) =>
        ["keyDown", "keyUp"].map((type) => ({ type, value })),
      );
      return act({ type: "key", id: "keyboard", actions });
    };
    this.keyboard = {
      type: (text) => strike([...text]),
      press: (key) => strike([KEYS[key] ?? key]),
    };
    this.mouse = {
      move: (x, y) => point({ type: "pointerMove", x: Math.round(x), y: Math.round(y) }),
      down: () => point({ type: "pointerDown", button: 0 }),
      up: () => point({ type: "pointerUp", button: 0 }),
    };
  }

  goto(url) {
    return this.post("url", { url });
  }

  reload() {
    return this.post("refresh");
  }

  evaluate(script, argument = null) {
    return this.post("execute/sync", {
      script: `return (${script})(arguments[0])`,
      args: [argument],
    });
  }

  waitForFunction(script, argument) {
    return poll(
      () => this.evaluate(`async (value) => Boolean(await (${script})(value))`, argument),
      script,
    );
  }

  waitForSelector(selector) {
    return this.waitForFunction((css) => document.querySelector(css), selector);
  }

  async click(selector) {
    await this.waitForSelector(selector);
    const [x, y] = await this.evaluate((css) => {
      const node = document.querySelector(css);
      node.scrollIntoView({ block: "center" });
      const { left, top, width, height } = node.getBoundingClientRect();
      return [left + width / 2, top + height / 2];
    }, selector);
    await this.mouse.move(x, y);
    await this.mouse.down();
    await this.mouse.up();
  }

  async setViewportSize({ width, height }) {
    await this.post("window/rect", { width, height });
    await this.waitForFunction((wanted) => innerWidth === wanted, width);
  }

  close() {
    return this.goto("about:blank");
  }
}

export async function launchWebKit() {
  const display = spawn("Xvfb", ["-displayfd", "1", "-screen", "0", "1600x1200x24"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [number] = await once(display.stdout, "data");
  const port = await freePort();
  const env = { ...process.env, DISPLAY: `:${parseInt(number)}`, GDK_BACKEND: "x11" };
  const driver = spawn("WebKitWebDriver", [`--port=${port}`], { env, stdio: "ignore" });
  process.on("exit", () => [driver, display].forEach((child) => child.kill()));
  const server = `http://127.0.0.1:${port}`;
  await poll(() => request("GET", `${server}/status`).catch(() => null), "WebKitWebDriver");
  const { sessionId } = await request("POST", `${server}/session`, { capabilities: {} });
  const session = `${server}/session/${sessionId}`;
  return {
    async newPage({ viewport }) {
      const page = new WebKitPage(session);
      await page.setViewportSize(viewport);
      return page;
    },
    async close() {
      await request("DELETE", session);
      for (const child of [driver, display]) child.kill();
    },
  };
}
