import { spawn } from "node:child_process";
import { existsSync, statSync } from "node:fs";

const INSTALL = "@INSTALL@";
const HOOK_TIMEOUT_MS = 10_000;
const MAX_TIMEOUT_MS = 2_147_000_000;
const MARKER = /HTO=|HARNEZ_/;
const HOOK_VARIABLES = {}; // What hooks get beside the client's environment.

// Run one of harnez's hooks and return its answer. Whatever goes wrong, that is {}.
function ask(command, payload) {
  return new Promise((resolve) => {
    try {
      const env = { ...process.env, ...HOOK_VARIABLES };
      const hook = spawn("/bin/sh", ["-c", command], { env, stdio: ["pipe", "pipe", "ignore"] });
      const timer = setTimeout(() => (hook.kill("SIGKILL"), finish()), HOOK_TIMEOUT_MS);
      let said = "";
      const finish = () => {
        clearTimeout(timer);
        try {
          resolve(JSON.parse(said) ?? {});
        } catch {
          resolve({});
        }
      };
      hook.on("error", finish).on("close", finish);
      hook.stdout.on("data", (data) => (said += data));
      hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
    } catch {
      resolve({});
    }
  });
}

// The gate reads the first two keys, and looks for signs of a failure after the last.
function afterCall({ hasPassed, session, call, text }) {
  const { session_id, ...rest } = session;
  const has_passed = hasPassed && !call.stopped;
  const payload = { has_passed, session_id, ...rest, moment: "after", ...call, text };
  return ask(INSTALL.gatedHook, payload);
}

// A mistake of ours must not fail the host's call.
const guarded =
  (handler) =>
  async (...given) => {
    try {
      return await handler(...given);
    } catch {}
  };

const stampOf = (files) =>
  files.map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs).join();
const usualLimits = new Map();

// Return `seconds`: how long a command may take, 0 for no limit, or nothing to leave it as it is.
// Return `command` too, if the host's rules are to judge it without its markers. `rules` are
// the patterns that it denies or asks about.
// Return `kept`, the limit as Python wants it back, since the command may change the config.
// Python is asked only if the command or a changed config may give it another limit than the usual.
async function limitFor(session, call_id, command, own_seconds, rules) {
  if (typeof command !== "string") return {};
  if (INSTALL.route !== "shell" && !MARKER.test(command)) return {};
  if (!existsSync(new URL(import.meta.url))) return {}; // It was uninstalled while the client ran.
  const usual = usualLimits.get(session.cwd);
  const isUsual = usual && !usual.words.some((word) => command.includes(word));
  if (isUsual && usual.stamp === stampOf(usual.files)) {
    return own_seconds ? {} : { seconds: usual.seconds ?? undefined, kept: usual.kept };
  }
  const call = { call_id, input: { command }, own_seconds, rules };
  const { limit } = await ask(INSTALL.hook, { ...session, moment: "before", ...call });
  const { usual: now } = limit ?? {};
  if (now) usualLimits.set(session.cwd, { ...now, stamp: stampOf(now.files) });
  return { seconds: limit?.seconds ?? undefined, kept: limit?.kept, command: limit?.command };
}
