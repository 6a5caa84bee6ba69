import { createHash, randomUUID } from "node:crypto";

// OpenCode 1 and Kilo call `server`, and OpenCode 2 calls `setup`. The id must differ between the
// user's copy and a project's.
const id = `harnez-${createHash("sha256").update(import.meta.url).digest("hex").slice(0, 8)}`;
export default { id, server, setup };

const PREFIX = INSTALL.host.toUpperCase();
// The tool's own timeout comes this much after the limit; see `own_timeout_delay` in the adapter.
const OWN_TIMEOUT_DELAY_MS = 2_000;
const keyOf = (sessionID, callID) => `${sessionID} ${callID}`;

// Of the copies that are loaded for one folder only the last acts, which is the project's. Another
// would get each command with its markers gone.
function joinCopies(directory) {
  const copies = (globalThis[Symbol.for("harnez copies")] ??= new Set());
  const own = { directory };
  copies.add(own);
  const isLast = () => [...copies].findLast((copy) => copy.directory === directory) === own;
  const handler = (work) => guarded((...given) => (isLast() ? work(...given) : undefined));
  return { handler, leave: () => void copies.delete(own) };
}

// What both versions do for the sessions of one folder. `parentOf` asks the client.
function sessionsIn(directory, parentOf) {
  const roots = new Map();
  const starts = new Map();
  const running = new Map();

  // A subagent has a session of its own, and counts as part of the one that started it.
  async function rootOf(id) {
    if (!roots.has(id)) {
      const parent = await parentOf(id);
      roots.set(id, parent ? await rootOf(parent) : id);
    }
    return roots.get(id);
  }

  async function sessionOf(id) {
    const root = await rootOf(id);
    return { session_id: root, cwd: directory, subagent_id: root === id ? undefined : id };
  }

  const tell = async (id, moment, more) =>
    ask(INSTALL.hook, { ...(await sessionOf(id)), moment, pid: process.pid, ...more });

  function startOf(id, more) {
    if (!starts.has(id)) starts.set(id, tell(id, "start", more));
    return starts.get(id);
  }

  // Keep a shell call's limit, and return the fields of its input that are to change.
  // A command whose shell the watchdog ended would lose its output. So the watchdog stops its
  // steps, and holds the shell until the tool's own timeout comes.
  async function limit(sessionID, callID, written, own_seconds, rules) {
    const session = await sessionOf(sessionID);
    const asked = await limitFor(session, callID, written.command, own_seconds, rules);
    const { seconds, kept } = asked;
    const is_limited = seconds !== undefined;
    const ms = Math.min(Math.ceil(seconds * 1000) || Infinity, MAX_TIMEOUT_MS);
    const changes = asked.command ? { command: asked.command } : {};
    if (is_limited) changes.timeout = Math.min(ms + OWN_TIMEOUT_DELAY_MS, MAX_TIMEOUT_MS);
    const judged = { ...written, ...changes };
    const call = { sessionID, written, judged, is_limited, own_seconds, kept, ms };
    running.set(keyOf(sessionID, callID), call);
    return changes;
  }

  function startClock(call) {
    const about = { mark: call.mark, input: { command: call.written.command }, kept: call.kept };
    call.timer = setTimeout(() => (call.answer = tell(call.sessionID, "limit", about)), call.ms);
    call.timer.unref?.();
  }

  function forget(key) {
    const call = running.get(key);
    running.delete(key);
    clearTimeout(call?.timer);
    return call ?? {};
  }

  // Report a call's end, and return the tips for the agent.
  async function report(sessionID, callID, { input, metadata, text, ...more }) {
    const key = keyOf(sessionID, callID);
    const { written, answer, is_limited, own_seconds, kept, mark } = forget(key);
    const limit = { is_limited, own_seconds, kept, mark, stopped: (await answer)?.stopped };
    const { command, workdir, filePath, path } = { ...input, ...written };
    const { exit, signal, timeout } = metadata ?? {};
    const ending = { exit, signal, timeout, ...limit, ...more };
    const call = { call_id: callID, input: { command, workdir, filePath, path }, ...ending };
    const session = await sessionOf(sessionID);
    return (await afterCall({ hasPassed: exit === 0, session, call, text })).context;
  }

  // Return what the person is to be told at the end of a turn.
  async function endTurn(id) {
    return (await rootOf(id)) === id ? (await tell(id, "end")).notice : undefined;
  }

  const state = { roots, starts, running };
  return { ...state, rootOf, tell, startOf, limit, startClock, forget, report, endTurn };
}

async function server({ client, directory }) {
  const { handler } = joinCopies(directory);
  const parentOf = async (id) => (await client.session.get({ path: { id } })).data?.parentID;
  const sessions = sessionsIn(directory, parentOf);
  const { running } = sessions;
  const messages = new Map(); // Of each open call. Call ids may start anew in each message.
  let lastFailure;
  let rules = [];

  async function onEvent({ event: { type, properties } }) {
    const part = type === "message.part.updated" ? properties.part : undefined;
    const key = part?.callID && keyOf(part.sessionID, part.callID);
    const status = part?.state?.status;
    if (status === "pending" || status === "running") messages.set(key, part.messageID);
    // A tool that throws has no other hook. A fork repeats this event for calls that are long over.
    if (status === "error" && running.has(key) && messages.get(key) === part.messageID) {
      const { input, metadata, error: text } = part.state;
      const call = { tool: part.tool, message: part.messageID, input, metadata, text };
      const failure = { ...call, is_error: true, drops_tips: true };
      lastFailure = guarded(sessions.report)(part.sessionID, part.callID, failure);
    } else if (type === "session.idle") {
      const message = await sessions.endTurn(properties.sessionID);
      if (message) await client.tui.showToast({ body: { message, variant: "warning" } });
    }
    const hasEnded = status === "error" || status === "completed";
    if (hasEnded && messages.get(key) === part.messageID) messages.delete(key);
  }

  return {
    event: handler(onEvent),

    // One agent's own rules are left out: a marker that stayed for them would get another
    // agent's command past all of its rules.
    config: guarded(({ permission }) => {
      const given = Object.entries(permission?.bash ?? {});
      rules = given.filter(([, action]) => action !== "allow").map(([rule]) => rule);
    }),

    "chat.message": handler(({ sessionID }) => sessions.startOf(sessionID)),

    // Some providers take only one system message, so the text joins the last.
    "experimental.chat.system.transform": handler(async ({ sessionID }, { system }) => {
      const opening = sessionID && (await sessions.startOf(sessionID)).context;
      if (opening) system.push([system.pop(), opening].filter(Boolean).join("\n\n"));
    }),

    "tool.execute.before": handler(async ({ tool, sessionID, callID }, { args }) => {
      running.set(keyOf(sessionID, callID), {});
      if (tool !== "bash") return;
      const own_seconds = args.timeout / 1000 || undefined;
      Object.assign(args, await sessions.limit(sessionID, callID, { ...args }, own_seconds, rules));
      running.get(keyOf(sessionID, callID)).args = args;
    }),

    // This comes after the permission check. The person's own commands are not in `running`.
    "shell.env": handler(async ({ sessionID, callID }, { env }) => {
      if (!sessionID) return;
      env[`${PREFIX}_SESSION_ID`] = await sessions.rootOf(sessionID);
      const call = running.get(keyOf(sessionID, callID));
      if (!call?.args) return;
      // The tool has read its input by now. The history is to have what the agent wrote.
      const { command, timeout } = call.written;
      if (call.args.command === call.judged.command) Object.assign(call.args, { command, timeout });
      if (!call.is_limited) return;
      call.mark = env[`${PREFIX}_CALL_ID`] = randomUUID();
      sessions.startClock(call);
    }),

    "tool.execute.after": handler(async ({ tool, sessionID, callID, args }, result) => {
      const key = keyOf(sessionID, callID);
      if (tool !== "bash") return void sessions.forget(key);
      const { metadata, output: text } = result;
      const call = { tool, message: messages.get(key), input: args, metadata, text };
      await lastFailure; // Its tip comes with this result.
      const tips = await sessions.report(sessionID, callID, call);
      if (tips) result.output += `\n\n${tips}`;
    }),
  };
}

async function setup(context) {
  if (!context.tool?.hook) return; // Version 1 calls this too, with less.
  const { directory } = context.location;
  const { handler, leave } = joinCopies(directory);
  const parentOf = async (sessionID) => (await context.session.get({ sessionID })).parentID;
  const sessions = sessionsIn(directory, parentOf);
  const { running, starts } = sessions;

  // The background service has the environment of the first terminal that needed it, so Python
  // looks for the variable in the session's own.
  const is_shared = process.argv.includes("--service");
  Object.assign(HOOK_VARIABLES, { harnez_opencode: "2" }, is_shared && { HARNEZ_DISABLE: "" });
  const startOfRoot = async (id) => sessions.startOf(await sessions.rootOf(id), { is_shared });
  const isOff = async (id) => (await startOfRoot(id)).is_off;
  const ifOn = (work) => handler(async (event) => (await isOff(event.sessionID)) || work(event));

  // Each prompt may come from another terminal.
  async function onPrompt({ sessionID }) {
    if (!is_shared || !starts.has(sessionID)) return;
    if ((await sessions.rootOf(sessionID)) !== sessionID) return;
    if (await isOff(sessionID)) return void starts.delete(sessionID);
    const answer = await sessions.tell(sessionID, "start", { is_shared, was_on: true });
    if (answer.is_off) starts.set(sessionID, answer);
  }

  async function brief({ sessionID, system }) {
    const { context: text } = await sessions.startOf(sessionID);
    if (text) system.push({ type: "text", text });
  }

  // Of the rules that match a command, the last one holds.
  async function rulesOf(agent) {
    const { permissions } = (await context.agent.list()).data.find(({ id }) => id === agent);
    const given = permissions.filter(({ action }) => action === "shell" || action === "*");
    const live = given.slice(given.findLastIndex(({ resource }) => resource === "*") + 1);
    return live.filter(({ effect }) => effect !== "allow").map(({ resource }) => resource);
  }

  async function before(event) {
    const { tool, sessionID, id, agent, input } = event;
    if (tool === "execute") running.set(keyOf(sessionID, id), { sessionID, isScript: true });
    if (tool !== "shell") return;
    const isEndless = input.timeout === 0 || (input.background && !input.timeout);
    const own_seconds = (isEndless ? MAX_TIMEOUT_MS : input.timeout) / 1000 || undefined;
    const rules = MARKER.test(input.command) ? await guarded(rulesOf)(agent) : [];
    event.input = { ...input, ...(await sessions.limit(sessionID, id, input, own_seconds, rules)) };
  }

  // This names no call, and comes before the permission check.
  function beforeShell({ command, timeout, env }) {
    const fits = ({ judged, mark }) => judged?.command === command && !mark;
    const calls = [...running.values()].filter(fits);
    // The shell gets a subagent's own id from OpenCode, and `harnez rate` needs its session's.
    for (const { sessionID } of calls) {
      const root = sessions.roots.get(sessionID);
      if (root !== sessionID) env[`${PREFIX}_ROOT_OF_${sessionID}`] = root;
    }
    const call = calls.find(({ is_limited, judged }) => is_limited && judged.timeout === timeout);
    if (call) call.mark = env[`${PREFIX}_CALL_ID`] = randomUUID();
  }

  async function after(event) {
    const { tool, sessionID, id, messageID: message, input, result, error } = event;
    const key = keyOf(sessionID, id);
    const report = (callID, more) => sessions.report(sessionID, callID, { message, ...more });
    // A script's own calls come here with the script's id, and have rows when it has ended.
    if (running.get(key)?.isScript && tool !== "execute") return;
    if (error) {
      const cause = error.error;
      const error_type = cause?._tag?.startsWith("Permission.") ? "permission.rejected" : undefined;
      const text = cause?.message || error.message;
      // Where an error has a cause, the agent sees only that.
      const ending = { text, error_type, is_error: true, drops_tips: Boolean(cause) };
      const tips = await report(id, { tool, input, ...ending });
      if (tips) error.message += `\n\n${tips}`;
      return;
    }
    const { metadata, content } = result;
    const text = content[0]?.text;
    let tips;
    if (tool === "shell" && metadata.status !== "running") {
      tips = await report(id, { tool, input, metadata, text });
    } else if (sessions.forget(key).isScript && metadata.error) {
      const index = metadata.toolCalls.findLastIndex(({ status }) => status === "error");
      const name = metadata.toolCalls[index]?.tool ?? tool;
      tips = await report(index < 0 ? id : `${id}.${index}`, { tool: name, text, is_error: true });
    }
    if (tips) event.result = { ...result, content: [...content, { type: "text", text: tips }] };
  }

  async function onEvent({ type, data: { sessionID, id, metadata } }) {
    if (type === "session.tool.progress") {
      const call = running.get(keyOf(sessionID, id));
      if (metadata.shellID && call?.mark && !call.timer) sessions.startClock(call);
    } else if (/^session\.execution\.(succeeded|failed|interrupted)$/.test(type)) {
      // A call that the person declined or interrupted has no hook after it.
      for (const [key, call] of running) if (call.sessionID === sessionID) sessions.forget(key);
      if (!starts.has(sessionID) || (await isOff(sessionID))) return;
      // A plugin cannot show a toast. The person sees the description, and the model the text.
      const description = await sessions.endTurn(sessionID);
      const notice = { sessionID, description, text: "(A notice to the user.)", resume: false };
      if (description) await context.session.synthetic(notice);
    }
  }

  await context.session.hook("prompt", handler(onPrompt));
  await context.session.hook("context", ifOn(brief));
  await context.tool.hook("execute.before", ifOn(before));
  await context.shell.hook("create.before", handler(beforeShell));
  await context.tool.hook("execute.after", ifOn(after));
  guarded(async () => {
    for await (const event of context.event.subscribe()) handler(onEvent)(event);
  })();
  return leave;
}
