export const Harnez = async ({ client, directory }) => {
  const roots = new Map();
  const openings = new Map();
  const running = new Map();
  let lastFailure;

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
    const watch = running.get(callID);
    running.delete(callID);
    const limit = await watch?.end();
    const { command, workdir, filePath } = state.input ?? {};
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

    "chat.message": guarded(({ sessionID }) => openingOf(sessionID)),

    // Some providers take only one system message, so the text joins the last.
    "experimental.chat.system.transform": guarded(async ({ sessionID }, { system }) => {
      const opening = sessionID && (await openingOf(sessionID));
      if (opening) system.push([system.pop(), opening].filter(Boolean).join("\n\n"));
    }),

    // This comes after the permission check. The person's own commands have no watch.
    "shell.env": guarded(async ({ sessionID, callID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = await rootOf(sessionID);
      if (!running.get(callID)) return;
      env.OPENCODE_CALL_ID = callID;
      running.get(callID).start();
    }),

    "tool.execute.before": guarded(async ({ tool, sessionID, callID }, { args }) => {
      running.set(callID, undefined);
      if (tool !== "bash") return;
      const own = args.timeout / 1000 || undefined;
      const session = await sessionOf(sessionID);
      const seconds = await limitFor(session, args.command, own);
      if (seconds === undefined) return;
      const watch = new Watch(session, callID, args.command, own, seconds);
      running.set(callID, watch);
      args.timeout = Math.ceil(watch.lastSeconds * 1000) || MAX_TIMEOUT_MS;
    }),

    "tool.execute.after": guarded(async ({ tool, sessionID, callID, args }, result) => {
      if (tool !== "bash") return void running.delete(callID);
      await lastFailure; // Its tip comes with this result.
      const answer = await report(sessionID, callID, tool, { ...result, input: args });
      if (answer.context) result.output += `\n\n${answer.context}`;
    }),
  };
};
