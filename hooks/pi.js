import * as diagnostics from "node:diagnostics_channel";

export default function (pi) {
  const on = (name, handler) => pi.on(name, guarded(handler));
  const sessionOf = (context) => ({
    session_id: context.sessionManager.getSessionId(),
    cwd: context.cwd,
    transcript_path: context.sessionManager.getSessionFile(),
  });
  const watches = new Map();
  const unstarted = new Map();
  let opening;

  // Pi has no hook for the start of a command, but Node tells of each process that it makes.
  function onProcess({ process: child }) {
    const onSpawn = () => {
      const script = `\n${child.spawnargs.at(-1)}`; // Pi may put the user's prefix in front.
      const [id] = [...unstarted].find(([, { command }]) => script.endsWith(`\n${command}`)) ?? [];
      unstarted.delete(id);
      watches.get(id)?.start(child.pid);
    };
    if (unstarted.size) child.once("spawn", guarded(onSpawn));
  }

  if (INSTALL.route === "shell") {
    const listener = guarded(onProcess);
    on("session_start", () => diagnostics.subscribe("child_process", listener));
    on("session_shutdown", () => diagnostics.unsubscribe("child_process", listener));
    // A call that an extension blocks has no result.
    on("tool_execution_end", ({ toolCallId }) => void unstarted.delete(toolCallId));
  }

  on("session_start", async ({ reason }, context) => {
    const start = { ...sessionOf(context), moment: "start", source: reason, pid: process.pid };
    opening = (await ask(INSTALL.hook, start)).context;
  });

  // In the system prompt it outlasts a compaction, and a resumed session has it once.
  on("before_agent_start", ({ systemPromptOptions }) => {
    if (opening) systemPromptOptions.sections.harnez = opening;
  });

  on("tool_call", async ({ toolName, toolCallId, input }, context) => {
    if (toolName !== "bash" || INSTALL.route !== "shell") return;
    const session = sessionOf(context);
    const seconds = await limitFor(session, input.command, input.timeout);
    unstarted.set(toolCallId, input);
    if (seconds === undefined) return;
    const watch = new Watch(session, toolCallId, input.command, input.timeout, seconds);
    watches.set(toolCallId, watch);
    input.timeout = watch.lastSeconds || undefined;
  });

  on("tool_result", async (result, context) => {
    const { toolName, toolCallId, content, structuredContent, isError } = result;
    const session = sessionOf(context);
    const limit = await watches.get(toolCallId)?.end();
    watches.delete(toolCallId);
    unstarted.delete(toolCallId);
    // No transcript has the calls that a script makes, and their results go to that script.
    const isNested = Boolean(result.parentToolCallId);
    const hasPassed = !isError && !isNested && Boolean(session.transcript_path);
    if (hasPassed && toolName !== "bash") return;
    const call = {
      tool: toolName,
      call_id: toolCallId,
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
