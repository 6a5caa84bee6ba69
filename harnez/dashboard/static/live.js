// Keep the page up to date, and work the switches in its header.
"use strict";

(() => {
  const root = document.documentElement;
  const token = encodeURIComponent(new URLSearchParams(location.search).get("token"));
  const POLL_MS = 1500;
  // Time ranges roll on and rules change without a new call.
  const STALE_MS = 60000;
  const LABELS = { live: "Live", paused: "Paused", offline: "Offline" };
  const FOCUSABLE = "a, [tabindex]";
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

  /** Replace the content, and keep the reader's focus and sideways scrolling. */
  function replace(content, fresh) {
    const focused = document.activeElement;
    const position = [...content.querySelectorAll(FOCUSABLE)].indexOf(focused);
    const offsets = [...content.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
    const charts = [...content.querySelectorAll(".chart")];
    // A chart is kept and given its new data, so that it neither flickers nor loses its zoom.
    fresh.querySelectorAll(".chart").forEach((chart, n) => {
      if (!charts[n]) return;
      charts[n].dataset.chart = chart.dataset.chart;
      chart.replaceWith(charts[n]);
    });
    content.replaceChildren(...fresh.childNodes);
    content.querySelectorAll(".scroll").forEach((box, n) => (box.scrollLeft = offsets[n] ?? 0));
    if (position >= 0) {
      const stops = [...content.querySelectorAll(FOCUSABLE)];
      const same = stops.filter((stop) => stop === focused || (stop.href && stop.href === focused.href));
      const target = same.includes(stops[position]) ? stops[position] : same[0] ?? stops[position];
      (target ?? content).focus({ preventScroll: true });
    }
    document.dispatchEvent(new Event("harnez:content"));
  }

  async function refresh() {
    const latest = await fetch(`/pulse?token=${token}`);
    if (!latest.ok) throw new Error(latest.statusText);
    if ((await latest.text()) === version && Date.now() - shownAt < STALE_MS) return;
    const answer = await fetch(location.href);
    if (answer.status >= 500) throw new Error(answer.statusText);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const fresh = page.getElementById("content");
    if (paused || !getSelection().isCollapsed) return;
    if (page.title !== document.title) {
      document.title = page.title;
      document.querySelector(".titles").replaceWith(page.querySelector(".titles"));
    }
    [version, shownAt] = [fresh.dataset.version, Date.now()];
    if (fresh.innerHTML !== shown) {
      shown = fresh.innerHTML;
      replace(document.getElementById("content"), fresh);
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
