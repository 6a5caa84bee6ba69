// Draw the charts that charts.py describes, with Plotly, for the mouse and the keyboard alike.
"use strict";

(() => {
  const bundle = document.currentScript.src.replace("charts.js", "plotly.min.js");
  const DAY_MS = 86400000;
  const DOUBLE_CLICK_MS = 400;
  const MAX_GAP_STEPS = 4;
  const MARKS = {
    ok: ["ok", "circle", 7],
    other: ["quiet", "circle-open", 7],
    hidden: ["unrated", "diamond", 9],
    failed: ["failed", "x", 10],
  };
  let loading;

  function plotly() {
    loading ??= new Promise((onload, onerror) =>
      document.head.append(Object.assign(document.createElement("script"), { src: bundle, onload, onerror })),
    );
    return loading;
  }

  /** Resolve a colour of the palette for the present theme. */
  function colour(name, opacity = 1) {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `var(--${name})`;
    const channels = getComputedStyle(probe).color.match(/\d+/g).slice(0, 3);
    probe.remove();
    return `rgba(${channels}, ${opacity})`;
  }

  const series = (points) => ({
    x: points.map((point) => point.x),
    y: points.map((point) => point.y),
    customdata: points.map((point) => point.link),
    hovertext: points.map((point) => `<b>${point.title}</b><br>${point.text}`),
    hoverinfo: "text",
  });

  /** Times carry no zone, and Plotly shows a number as UTC; so they are read as UTC too. */
  const time = (point) => Date.parse(`${point.x}Z`);

  function periods({ points, step }, margin) {
    const [first, last] = [time(points[0]), time(points.at(-1))];
    const pad = Math.max(step * (points.length < 3 ? 2.5 : margin), (last - first) / 60);
    const ticks = last - first < 5 * step ? { dtick: step } : {};
    const days = last - first > 300 * DAY_MS ? "%b %Y" : "%b %-d";
    return { range: [first - pad, last + pad], tickformat: step < DAY_MS ? "%H:%M<br>%b %-d" : days, ...ticks };
  }

  const KINDS = {
    rate(spec) {
      const top = Math.max(0.01, ...spec.points.map((point) => point.y));
      // A line across a long time without calls would show rates that nobody measured.
      const points = spec.points.flatMap((point, n) =>
        n && time(point) - time(spec.points[n - 1]) > MAX_GAP_STEPS * spec.step ? [{ x: point.x }, point] : [point],
      );
      const trace = {
        ...series(points),
        mode: "lines+markers",
        line: { color: colour(spec.colour), width: 2 },
        marker: { size: points.length > 60 ? 3 : points.length > 14 ? 5 : 7 },
        cliponaxis: false,
      };
      const dotted = {
        x: trace.x,
        y: points.map((point) => point.dotted),
        mode: "lines",
        line: { color: colour("quiet"), width: 1.5, dash: "dot" },
        hoverinfo: "skip",
      };
      const yaxis = { tickformat: ".1~%", range: [0, Math.min(1, top * 1.15)] };
      const differs = points.some((point) => point.dotted < point.y);
      return { traces: differs ? [trace, dotted] : [trace], xaxis: periods(spec, 0), yaxis };
    },

    count(spec) {
      const bars = { type: "bar", width: 0.7 * spec.step, marker: { color: colour(spec.colour), cornerradius: 2 } };
      const few = spec.points.every((point) => point.y < 5);
      return { traces: [{ ...series(spec.points), ...bars }], xaxis: periods(spec, 0.7), yaxis: few ? { dtick: 1 } : {} };
    },

    timeline({ points, lanes }) {
      const groups = Object.entries(MARKS).map(([name, mark]) => [name, points.filter((p) => p.mark === name), ...mark]);
      const marks = groups.map(([name, own, shade, symbol, size]) => ({
        ...series(own),
        name,
        mode: "markers",
        marker: { color: colour(shade), symbol, size },
      }));
      const durations = groups.map(([, own, shade]) => ({
        x: own.flatMap((point) => [time(point), time(point) + point.ms, null]),
        y: own.flatMap((point) => [point.y, point.y, null]),
        mode: "lines",
        line: { color: colour(shade, 0.35), width: 7 },
        hoverinfo: "skip",
        showlegend: false,
      }));
      return {
        traces: [...durations, ...marks],
        xaxis: { fixedrange: false },
        yaxis: { tickvals: lanes.map((_, n) => n), ticktext: lanes, range: [lanes.length - 0.5, -0.5] },
        layout: {
          hovermode: "closest",
          showlegend: true,
          legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
        },
      };
    },
  };

  async function draw(chart) {
    await plotly();
    const spec = JSON.parse(chart.dataset.chart);
    const { traces, xaxis, yaxis, layout } = KINDS[spec.type](spec);
    const plot = chart.querySelector(".plot");
    const family = getComputedStyle(chart).fontFamily;
    const axis = { fixedrange: true, zeroline: false, automargin: true, ticklabelstandoff: 6 };
    const height = spec.lanes ? 80 + 30 * spec.lanes.length : plot.clientHeight;
    plot.style.height = `${height}px`;
    await Plotly.react(plot, traces, {
      margin: { l: 40, r: 14, t: 10, b: 28 },
      paper_bgcolor: "rgba(0, 0, 0, 0)",
      plot_bgcolor: "rgba(0, 0, 0, 0)",
      font: { family, size: 12, color: colour("quiet") },
      hoverlabel: { bgcolor: colour("card"), bordercolor: colour("line"), align: "left", font: { family, color: colour("text") } },
      hovermode: "x",
      showlegend: false,
      uirevision: "kept",
      xaxis: { ...axis, type: "date", showgrid: false, tickangle: 0, nticks: 7, showspikes: false, ...xaxis },
      yaxis: { ...axis, gridcolor: colour("line"), nticks: 5, ...yaxis },
      ...layout,
    }, { displayModeBar: false, responsive: true, showTips: false, doubleClick: "reset", doubleClickDelay: DOUBLE_CLICK_MS });
    if (!chart.dataset.ready) listen(chart, plot);
    chart.dataset.ready = "true";
  }

  function listen(chart, plot) {
    let at = null;
    let opening, isDoubleClick;
    // Where a double-click zooms out, neither of its clicks may leave the page.
    const delay = chart.classList.contains("timeline") ? DOUBLE_CLICK_MS : 0;
    plot.on("plotly_click", ({ points }) => {
      if (!isDoubleClick) opening = setTimeout(() => location.assign(points[0].customdata), delay);
    });
    plot.on("plotly_doubleclick", () => (isDoubleClick = true));
    plot.addEventListener("pointerdown", () => {
      clearTimeout(opening);
      isDoubleClick = false;
    }, { capture: true });
    chart.addEventListener("blur", () => Plotly.Fx.unhover(plot));
    chart.addEventListener("keydown", (event) => {
      const { points } = JSON.parse(chart.dataset.chart);
      const last = points.length - 1;
      const next = { ArrowLeft: (at ?? last + 1) - 1, ArrowRight: (at ?? -1) + 1, Home: 0, End: last }[event.key];
      if (event.key === "Enter" && points[at]) location.assign(points[at].link);
      if (next === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      at = Math.min(Math.max(next, 0), last);
      const { link, title, text } = points[at];
      const curveNumber = plot.data.findIndex((trace) => trace.customdata?.includes(link));
      Plotly.Fx.hover(plot, [{ curveNumber, pointNumber: plot.data[curveNumber].customdata.indexOf(link) }]);
      const label = title.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
      chart.querySelector("output").textContent = `${label}: ${text}`;
    });
  }

  const drawAll = () => document.querySelectorAll(".chart").forEach(draw);
  document.addEventListener("harnez:content", drawAll);
  document.addEventListener("harnez:theme", drawAll);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
})();
