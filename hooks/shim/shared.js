import { spawn } from "node:child_process";
import { statSync } from "node:fs";

const INSTALL = "@INSTALL@";
const HOOK_TIMEOUT_MS = 10_000;
const MAX_TIMEOUT_MS = 2_147_000_000;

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
let marginSeconds = 0;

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
  if (!limit) return;
  usualLimits.set(session.cwd, { ...limit.usual, stamp: stampOf(limit.usual.files) });
  marginSeconds = limit.margin;
  return limit.seconds ?? undefined;
}

// The time limit of one call. Python starts only if the command reaches it.
class Watch {
  constructor(session, callId, command, ownSeconds, seconds) {
    this.call = { ...session, call_id: callId, input: { command }, own_seconds: ownSeconds };
    this.milliseconds = Math.ceil(Math.min(seconds * 1000, MAX_TIMEOUT_MS));
    // For the tool's own timeout, which comes into play if harnez cannot stop the command.
    this.lastSeconds = seconds && Math.min(seconds + marginSeconds, MAX_TIMEOUT_MS / 1000);
  }

  start(shell_pid) {
    if (!this.milliseconds) return;
    const payload = { ...this.call, moment: "limit", pid: process.pid, shell_pid };
    this.timer = setTimeout(() => (this.answer = ask(INSTALL.hook, payload)), this.milliseconds);
    this.timer.unref?.();
  }

  // Return what the report of the call must say about its limit.
  async end() {
    clearTimeout(this.timer);
    const stopped = (await this.answer)?.stopped;
    return { is_limited: true, own_seconds: this.call.own_seconds, stopped };
  }
}
