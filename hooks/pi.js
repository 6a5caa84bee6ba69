import * as diagnostics from "node:diagnostics_channel";

// Pi's own timeout comes this much later, for a command that the watchdog cannot find or stop.
const MARGIN_SECONDS = 8;

export default function (pi) {
  const on = (name, handler) => pi.on(name, guarded(handler));
  const sessionOf = (context) => ({
    session_id: context.sessionManager.getSessionId(),
    cwd: context.cwd,
    transcript_path: context.sessionManager.getSessionFile(),
  });
  const calls = new Map();
  const asked = new Map();
  let opening;
  let message; // When the latest answer began. Call ids may start anew in each.

  // Pi has no hook for the start of a command, but Node tells of each process that it makes.
  function onProcess({ process: child }) {
    if (calls.size) child.once("spawn", guarded(() => startClock(child)));
  }

  function startClock(child) {
    const script = `\n${child.spawnargs.at(-1)}`; // Pi may put the user's prefix in front.
    const fits = ({ input, shell_pid }) => !shell_pid && script.endsWith(`\n${input.command}`);
    const call = [...calls.values()].find(fits);
    if (!call) return;
    call.shell_pid = child.pid;
    if (!call.seconds) return;
    const payload = { ...call.payload, moment: "limit", pid: process.pid, shell_pid: child.pid };
    const stop = () => (call.answer = ask(INSTALL.hook, payload));
    const timer = setTimeout(stop, Math.min(call.seconds * 1000, MAX_TIMEOUT_MS));
    child.once("exit", () => clearTimeout(timer));
  }

  async function limitOf(callId) {
    const call = calls.get(callId);
    if (!call) return {};
    const { input, own_seconds, kept } = call.payload;
    const stopped = (await call.answer)?.stopped;
    return { input, own_seconds, kept, is_limited: call.seconds !== undefined, stopped };
  }

  if (INSTALL.route === "shell") {
    const listener = guarded(onProcess);
    on("session_start", () => diagnostics.subscribe("child_process", listener));
    on("session_shutdown", () => diagnostics.unsubscribe("child_process", listener));
  }

  on("session_start", async ({ reason }, context) => {
    const start = { ...sessionOf(context), moment: "start", source: reason, pid: process.pid };
    opening = (await ask(INSTALL.hook, start)).context;
  });

  // In the system prompt it outlasts a compaction, and a resumed session has it once.
  on("before_agent_start", ({ systemPromptOptions }) => {
    if (opening) systemPromptOptions.sections.harnez = opening;
  });

  on("message_end", ({ message: { role, timestamp } }) => {
    if (role === "assistant") message = timestamp;
  });

  async function takeMarkersOut(callId, input, context) {
    const written = { input: { command: input.command }, own_seconds: input.timeout };
    const limit = await limitFor(sessionOf(context), callId, input.command, input.timeout);
    if (limit.command) input.command = limit.command;
    const putBack = () => limit.command && Object.assign(input, written.input);
    return { written: { ...written, kept: limit.kept }, seconds: limit.seconds, putBack };
  }

  // This comes before any extension's `tool_call`, so a guard sees no marker wherever it is loaded.
  on("tool_execution_start", async ({ toolName, toolCallId, args }, context) => {
    if (toolName !== "bash" || !MARKER.test(args.command)) return;
    asked.set(toolCallId, await takeMarkersOut(toolCallId, args, context));
  });

  // Also for a call that an extension blocks. The conversation is to have what the agent wrote.
  on("tool_execution_end", ({ toolCallId }) => {
    asked.get(toolCallId)?.putBack();
    asked.delete(toolCallId);
    calls.delete(toolCallId);
  });

  on("tool_call", async ({ toolName, toolCallId, input }, context) => {
    if (toolName !== "bash") return;
    const { written, seconds } =
      asked.get(toolCallId) ?? (await takeMarkersOut(toolCallId, input, context));
    const payload = { ...sessionOf(context), call_id: toolCallId, message, ...written };
    calls.set(toolCallId, { input, seconds, payload });
    if (seconds === undefined) return;
    input.timeout = seconds ? Math.min(seconds + MARGIN_SECONDS, MAX_TIMEOUT_MS / 1000) : undefined;
  });

  on("tool_result", async (result, context) => {
    const { toolName, toolCallId, content, structuredContent, isError } = result;
    const session = sessionOf(context);
    const limit = await limitOf(toolCallId);
    calls.delete(toolCallId);
    // No transcript has the calls that a script makes, and their results go to that script.
    const isNested = Boolean(result.parentToolCallId);
    const hasPassed = !isError && !isNested && Boolean(session.transcript_path);
    if (hasPassed && toolName !== "bash") return;
    const call = {
      tool: toolName,
      call_id: toolCallId,
      message,
      input: { command: result.input.command, path: result.input.path },
      model: context.model?.id,
      is_error: isError,
      drops_tips: isNested,
      ...limit,
    };
    const blocks = isError || toolName === "bash" ? content : [];
    const text = blocks.map((block) => block.text ?? "").join("\n");
    const answer = await afterCall({ hasPassed, session, call, text });
    if (answer.context) {
      return { content: [...content, { type: "text", text: answer.context }], structuredContent };
    }
  });

  on("agent_settled", async (_, context) => {
    const { notice } = await ask(INSTALL.hook, { ...sessionOf(context), moment: "end" });
    if (notice && context.hasUI) context.ui.notify(notice, "warning");
    else if (notice) console.error(notice);
  });
}
