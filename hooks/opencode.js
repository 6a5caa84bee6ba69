import { randomUUID } from "node:crypto";

// The tool's own timeout comes this much after the limit; see `own_timeout_delay` in the adapter.
const OWN_TIMEOUT_DELAY_MS = 2_000;

export const Harnez = async ({ client, directory }) => {
  const roots = new Map();
  const openings = new Map();
  const running = new Map();
  const messages = new Map(); // Of each open call. Call ids may start anew in each message.
  const keyOf = (sessionID, callID) => `${sessionID} ${callID}`;
  let lastFailure;
  let rules = [];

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
    const key = keyOf(sessionID, callID);
    const { written, timer, answer, is_limited, own_seconds, kept, mark } = running.get(key) ?? {};
    const message = messages.get(key);
    running.delete(key);
    clearTimeout(timer);
    const limit = { is_limited, own_seconds, kept, mark, stopped: (await answer)?.stopped };
    const { command, workdir, filePath } = { ...state.input, ...written };
    const input = { command, workdir, filePath };
    const exit = state.metadata?.exit;
    const call = { tool, call_id: callID, message, input, exit, ...limit, ...more };
    const session = await sessionOf(sessionID);
    return afterCall({ hasPassed: exit === 0, session, call, text: state.error ?? state.output });
  }

  async function onEvent({ event: { type, properties } }) {
    const part = type === "message.part.updated" ? properties.part : undefined;
    const key = part?.callID && keyOf(part.sessionID, part.callID);
    const status = part?.state?.status;
    if (status === "pending" || status === "running") messages.set(key, part.messageID);
    // A tool that throws has no other hook. A fork repeats this event for calls that are long over.
    if (status === "error" && running.has(key) && messages.get(key) === part.messageID) {
      const more = { is_error: true, drops_tips: true };
      lastFailure = guarded(report)(part.sessionID, part.callID, part.tool, part.state, more);
    } else if (type === "session.idle") {
      const session = await sessionOf(properties.sessionID);
      if (session.subagent_id) return;
      const { notice } = await ask(INSTALL.hook, { ...session, moment: "end" });
      if (notice) await client.tui.showToast({ body: { message: notice, variant: "warning" } });
    }
    const hasEnded = status === "error" || status === "completed";
    if (hasEnded && messages.get(key) === part.messageID) messages.delete(key);
  }

  return {
    event: guarded(onEvent),

    // One agent's own rules are left out: a marker that stayed for them would get another
    // agent's command past all of its rules.
    config: guarded(({ permission }) => {
      const given = Object.entries(permission?.bash ?? {});
      rules = given.filter(([, action]) => action !== "allow").map(([rule]) => rule);
    }),

    "chat.message": guarded(({ sessionID }) => openingOf(sessionID)),

    // Some providers take only one system message, so the text joins the last.
    "experimental.chat.system.transform": guarded(async ({ sessionID }, { system }) => {
      const opening = sessionID && (await openingOf(sessionID));
      if (opening) system.push([system.pop(), opening].filter(Boolean).join("\n\n"));
    }),

    // A command whose shell the watchdog ended would lose its output. So the watchdog stops its
    // steps, and holds the shell until the tool's own timeout comes.
    "tool.execute.before": guarded(async ({ tool, sessionID, callID }, { args }) => {
      const key = keyOf(sessionID, callID);
      running.set(key, {});
      if (tool !== "bash") return;
      const own_seconds = args.timeout / 1000 || undefined;
      const session = await sessionOf(sessionID);
      const asked = limitFor(session, callID, args.command, own_seconds, rules);
      const { seconds, kept, command } = await asked;
      const written = { ...args };
      if (command) args.command = command;
      const is_limited = seconds !== undefined;
      const ms = Math.min(Math.ceil(seconds * 1000) || Infinity, MAX_TIMEOUT_MS);
      if (is_limited) args.timeout = Math.min(ms + OWN_TIMEOUT_DELAY_MS, MAX_TIMEOUT_MS);
      running.set(key, { args, written, judged: args.command, is_limited, own_seconds, kept, ms });
    }),

    // This comes after the permission check. The person's own commands are not in `running`.
    "shell.env": guarded(async ({ sessionID, callID }, { env }) => {
      if (!sessionID) return;
      const session = await sessionOf(sessionID);
      env.OPENCODE_SESSION_ID = session.session_id;
      const call = running.get(keyOf(sessionID, callID));
      if (!call?.args) return;
      // The tool has read its input by now. The history is to have what the agent wrote.
      const { command, timeout } = call.written;
      if (call.args.command === call.judged) Object.assign(call.args, { command, timeout });
      if (!call.is_limited) return;
      const mark = (call.mark = env.OPENCODE_CALL_ID = randomUUID());
      const input = { mark, pid: process.pid, input: { command }, kept: call.kept };
      const stop = () => (call.answer = ask(INSTALL.hook, { ...session, moment: "limit", ...input }));
      call.timer = setTimeout(stop, call.ms);
      call.timer.unref?.();
    }),

    "tool.execute.after": guarded(async ({ tool, sessionID, callID, args }, result) => {
      if (tool !== "bash") return void running.delete(keyOf(sessionID, callID));
      await lastFailure; // Its tip comes with this result.
      const answer = await report(sessionID, callID, tool, { ...result, input: args });
      if (answer.context) result.output += `\n\n${answer.context}`;
    }),
  };
};
