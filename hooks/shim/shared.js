import { spawn } from "node:child_process";
import { statSync } from "node:fs";

const INSTALL = "@INSTALL@";
const HOOK_TIMEOUT_MS = 10_000;

// Run one of harnez's hooks and return its answer. Whatever goes wrong, that is {}.
function ask(command, payload) {
  return new Promise((resolve) => {
    try {
      const hook = spawn("/bin/sh", ["-c", command], { stdio: ["pipe", "pipe", "ignore"] });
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
  const payload = { has_passed: hasPassed, session_id, ...rest, moment: "after", ...call, text };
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

// Return the seconds that a command may take, 0 for no limit, or nothing to leave it as it is.
// Python is asked only if the command or a changed config may give it another limit than the usual.
async function limitFor(session, command, ownSeconds) {
  if (INSTALL.route !== "shell" || typeof command !== "string") return;
  const usual = usualLimits.get(session.cwd);
  const isUsual = usual && !usual.words.some((word) => command.includes(word));
  if (isUsual && usual.stamp === stampOf(usual.files)) {
    return ownSeconds ? undefined : (usual.seconds ?? undefined);
  }
  const call = { input: { command }, own_seconds: ownSeconds };
  const { limit } = await ask(INSTALL.hook, { ...session, moment: "before", ...call });
  if (limit) usualLimits.set(session.cwd, { ...limit.usual, stamp: stampOf(limit.usual.files) });
  return limit?.seconds ?? undefined;
}
