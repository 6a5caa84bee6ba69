export default function (pi) {
  const on = (name, handler) => pi.on(name, guarded(handler));
  const sessionOf = (context) => ({
    session_id: context.sessionManager.getSessionId(),
    cwd: context.cwd,
    transcript_path: context.sessionManager.getSessionFile(),
  });
  const limited = new Map();
  let opening;

  on("session_start", async ({ reason }, context) => {
    const start = { ...sessionOf(context), moment: "start", source: reason, pid: process.pid };
    opening = (await ask(INSTALL.hook, start)).context;
  });

  // In the system prompt it outlasts a compaction, and a resumed session has it once.
  on("before_agent_start", ({ systemPromptOptions }) => {
    if (opening) systemPromptOptions.sections.harnez = opening;
  });

  on("tool_call", async ({ toolName, toolCallId, input }, context) => {
    if (toolName !== "bash") return;
    const seconds = await limitFor(sessionOf(context), input.command, input.timeout);
    if (seconds === undefined) return;
    limited.set(toolCallId, { is_limited: true, own_seconds: input.timeout });
    input.timeout = seconds || undefined;
  });

  on("tool_result", async (result, context) => {
    const { toolName, toolCallId, content, structuredContent, isError } = result;
    const session = sessionOf(context);
    const limit = limited.get(toolCallId);
    limited.delete(toolCallId);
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
