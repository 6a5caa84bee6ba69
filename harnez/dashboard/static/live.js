// Keep the page up to date, and work the switches in its header.
"use strict";

(() => {
  const root = document.documentElement;
  const token = encodeURIComponent(new URLSearchParams(location.search).get("token"));
  const POLL_MS = 1500;
  // Time ranges roll on without a new call.
  const STALE_MS = 60000;
  const LABELS = { live: "Live", paused: "Paused", offline: "Offline" };
  let paused = false;
  let shown, version, shownAt;

  // This runs before the first paint, so that a chosen theme does not flash.
  root.style.colorScheme = localStorage.getItem("theme") ?? "";

  function switchTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
    root.style.colorScheme = next === system ? "" : next;
    localStorage.setItem("theme", root.style.colorScheme);
    document.dispatchEvent(new Event("harnez:theme"));
  }

  function showState(state) {
    const button = document.getElementById("live");
    if (button.dataset.state !== state) {
      button.dataset.state = state;
      button.textContent = LABELS[state];
    }
  }

  /** Return text that is the same for a node and for its newer form. */
  function identity(node) {
    if (!(node instanceof Element)) return node.textContent;
    if (node.matches(".chart")) return node.getAttribute("aria-label");
    // A row must never turn into another one under a selection: the wrong id would be copied.
    const name = node.matches("tr") ? node.querySelector("a")?.href : node.querySelector(":scope > header > h2")?.textContent;
    return node.cloneNode(false).outerHTML + name;
  }

  /** Change only what differs, so that the selection, the focus and a chart's zoom all stay. */
  function update(old, fresh) {
    if (!(old instanceof Element)) return old;
    if (old.matches(".chart")) {
      old.dataset.chart = fresh.dataset.chart;
      return old;
    }
    const unused = new Map();
    for (const node of old.childNodes) {
      const key = identity(node);
      unused.set(key, [...(unused.get(key) ?? []), node]);
    }
    const wanted = [...fresh.childNodes].map((node) => {
      const kept = unused.get(identity(node))?.shift();
      return kept ? update(kept, node) : node;
    });
    for (const node of [...unused.values()].flat()) node.remove();
    wanted.forEach((node, n) => {
      // To move an element would end a selection in it, so the text in its way moves instead.
      const isKept = node.parentNode === old && node instanceof Element;
      while (isKept && !(old.childNodes[n] instanceof Element)) old.append(old.childNodes[n]);
      if (node !== old.childNodes[n]) old.insertBefore(node, old.childNodes[n] ?? null);
    });
    return old;
  }

  async function refresh() {
    const latest = await fetch(`/pulse?token=${token}`);
    if (!latest.ok) throw new Error(latest.statusText);
    if ((await latest.text()) === version && Date.now() - shownAt < STALE_MS) return;
    const answer = await fetch(location.href);
    if (answer.status >= 500) throw new Error(answer.statusText);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const fresh = page.getElementById("content");
    if (paused) return;
    document.title = page.title;
    update(document.querySelector(".titles"), page.querySelector(".titles"));
    [version, shownAt] = [fresh.dataset.version, Date.now()];
    if (fresh.innerHTML !== shown) {
      shown = fresh.innerHTML;
      const [content, focused] = [document.getElementById("content"), document.activeElement];
      update(content, fresh);
      if (focused !== document.activeElement) (focused.isConnected ? focused : content).focus({ preventScroll: true });
      document.dispatchEvent(new Event("harnez:content"));
    }
  }

  async function poll() {
    const began = Date.now();
    if (!paused && !document.hidden) {
      const state = await refresh().then(() => "live", () => "offline");
      if (!paused) showState(state);
    }
    // A query holds off ingestion, so a slow page is asked for less often.
    setTimeout(poll, Math.max(POLL_MS, 4 * (Date.now() - began)));
  }

  document.addEventListener("DOMContentLoaded", () => {
    const content = document.getElementById("content");
    const filters = document.getElementById("filters");
    [shown, version, shownAt] = [content.innerHTML, content.dataset.version, Date.now()];
    document.getElementById("theme").addEventListener("click", switchTheme);
    document.getElementById("live").addEventListener("click", () => {
      paused = !paused;
      showState(paused ? "paused" : "live");
    });
    filters?.addEventListener("keydown", (event) => {
      if (event.key !== "Escape") return;
      filters.open = false;
      filters.firstElementChild.focus();
    });
    filters?.querySelector("form").addEventListener("formdata", ({ formData }) => {
      for (const [name, value] of [...formData]) if (!value) formData.delete(name);
    });
    document.addEventListener("click", ({ target }) => {
      if (filters && !filters.contains(target)) filters.open = false;
    });
    document.dispatchEvent(new Event("harnez:content"));
    setTimeout(poll, POLL_MS);
  });
})();
