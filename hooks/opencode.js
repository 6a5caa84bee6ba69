export const Harnez = async ({ client, directory }) => {
  const roots = new Map();
  const openings = new Map();
  const running = new Map();
  let lastFailure;
  let aRuleNamesAMarker = false;

  // A subagent has a session of its own, and counts as part of the one that started it.
  async function rootOf(id) {
    if (!roots.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID;
      roots.set(id, parent ? await rootOf(parent) : id);
    }
    return roots.get(id);
  }

  async function sessionOf(id) {
    const root = await rootOf(id);
    return { session_id: root, cwd: directory, subagent_id: root === id ? undefined : id };
  }

  function openingOf(id) {
    const start = async () => {
      const payload = { ...(await sessionOf(id)), moment: "start", pid: process.pid };
      return (await ask(INSTALL.hook, payload)).context;
    };
    if (!openings.has(id)) openings.set(id, start());
    return openings.get(id);
  }

  async function report(sessionID, callID, tool, state, more) {
    const { written, ...limit } = running.get(callID) ?? {};
    running.delete(callID);
    const { command, workdir, filePath } = { ...state.input, ...written };
    const input = { command, workdir, filePath };
    const exit = state.metadata?.exit;
    const call = { tool, call_id: callID, input, exit, ...limit, ...more };
    const session = await sessionOf(sessionID);
    return afterCall({ hasPassed: exit === 0, session, call, text: state.error ?? state.output });
  }

  async function onEvent({ event: { type, properties } }) {
    const part = type === "message.part.updated" ? properties.part : undefined;
    // A tool that throws has no other hook. A fork repeats this event for calls that are long over.
    if (part?.state?.status === "error" && running.has(part.callID)) {
      const more = { is_error: true, drops_tips: true };
      lastFailure = guarded(report)(part.sessionID, part.callID, part.tool, part.state, more);
    } else if (type === "session.idle") {
      const session = await sessionOf(properties.sessionID);
      if (session.subagent_id) return;
      const { notice } = await ask(INSTALL.hook, { ...session, moment: "end" });
      if (notice) await client.tui.showToast({ body: { message: notice, variant: "warning" } });
    }
  }

  return {
    event: guarded(onEvent),

    config: guarded(({ permission, agent }) => {
      const rules = [permission, ...Object.values(agent ?? {}).map((each) => each?.permission)];
      aRuleNamesAMarker = /HTO|HARNEZ_/.test(JSON.stringify(rules));
    }),

    "chat.message": guarded(({ sessionID }) => openingOf(sessionID)),

    // Some providers take only one system message, so the text joins the last.
    "experimental.chat.system.transform": guarded(async ({ sessionID }, { system }) => {
      const opening = sessionID && (await openingOf(sessionID));
      if (opening) system.push([system.pop(), opening].filter(Boolean).join("\n\n"));
    }),

    "shell.env": guarded(async ({ sessionID, callID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = await rootOf(sessionID);
      if (running.get(callID)?.is_limited) env.OPENCODE_CALL_ID = callID;
    }),

    // The tool's own timeout stops the command: after any other signal OpenCode drops its output.
    "tool.execute.before": guarded(async ({ tool, sessionID, callID }, { args }) => {
      running.set(callID, {});
      if (tool !== "bash") return;
      const own_seconds = args.timeout / 1000 || undefined;
      const session = await sessionOf(sessionID);
      const { seconds, command } = await limitFor(session, callID, args.command, own_seconds);
      const written = { command: args.command, timeout: args.timeout };
      running.set(callID, { written, is_limited: seconds !== undefined, own_seconds });
      if (command && !aRuleNamesAMarker) args.command = command;
      if (seconds === undefined) return;
      args.timeout = Math.min(Math.ceil(seconds * 1000) || Infinity, MAX_TIMEOUT_MS);
    }),

    "tool.execute.after": guarded(async ({ tool, sessionID, callID, args }, result) => {
      if (tool !== "bash") return void running.delete(callID);
      if (INSTALL.route === "shell") Object.assign(args, running.get(callID)?.written);
      await lastFailure; // Its tip comes with this result.
      const answer = await report(sessionID, callID, tool, { ...result, input: args });
      if (answer.context) result.output += `\n\n${answer.context}`;
    }),
  };
};
