// Asks for the node's state over and over, and shows it. Whatever the node says goes in as text, never as markup.

const $ = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
// The node answers within half a second even with no frame.
const PATIENCE_MS = 1500;
// A node that says nothing of a silence is stuck.
const OLDEST_MS = 2000;

async function ask(path, body) {
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const answer = await fetch(path + location.search, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!answer.ok) throw Object.assign(new Error(await answer.text()), { isRefusal: true });
  return answer.json();
}

function element(tag, text, style) {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  Object.assign(made.style, style);
  return made;
}

const placed = (x, y) => ({ left: `${100 * x}%`, top: `${100 * y}%` });

function showState(state, cause, title, text) {
  document.body.dataset.state = state;
  const texts = { state: state === "lost" ? "no connection" : state, cause, "notice-title": title, "notice-text": text };
  // Unchanged text is left alone, so that a screen reader does not repeat it.
  for (const [id, words] of Object.entries(texts)) if ($(id).textContent !== words) $(id).textContent = words;
}

function showColours(id, swatches) {
  const block = ({ rgb, weight }) =>
    Object.assign(element("div", "", { flex: weight, background: `rgb(${rgb})` }), { title: `${Math.round(100 * weight)}%` });
  $(id).replaceChildren(...swatches.map(block));
}

function showMap(map) {
  $("map").hidden = $("metres").hidden = !map;
  $("no-map").hidden = !!map;
  if (!map) return;
  const { length_m, width_m, corridor_m, path_m } = map;
  $("cells").src = map.picture;
  $("map").style.setProperty("--shape", width_m / length_m);
  $("map-lines").setAttribute("viewBox", `0 0 ${width_m} ${length_m}`);
  $("corridor").setAttribute("points", corridor_m.join(" "));
  $("map-path").setAttribute("points", path_m.join(" "));
  const mark = (fifth) => element("span", `${+((length_m * fifth) / 5).toFixed(1)} m`, placed(0, 1 - fifth / 5));
  $("map-marks").replaceChildren(...[1, 2, 3, 4].map(mark));
}

// The layers are decoded first, so that a mask never lies over another frame's picture.
async function showPictures(pictures) {
  const layers = { picture: pictures.picture, mask: pictures.mask, own: pictures.own_vehicle, probability: pictures.probability };
  await Promise.allSettled(Object.values(layers).map((src) => Object.assign(new Image(), { src }).decode()));
  for (const [id, src] of Object.entries(layers)) $(id).src = src;
  $("stage").style.setProperty("--shape", pictures.size_px[0] / pictures.size_px[1]);
  $("patch").setAttribute("d", pictures.patch);
  $("path").setAttribute("points", pictures.path.join(" "));
  showMap(pictures.map);
  showColours("road-colours", pictures.road_colours);
  showColours("other-colours", pictures.other_colours);
}

function showFigures(news) {
  const times = news.latency_us.map((microseconds) => microseconds / 1000);
  const sorted = [...times].sort((a, b) => a - b);
  const at = (share) => (sorted[Math.floor(share * (sorted.length - 1))] ?? 0).toFixed(2);
  const top = 2 ** Math.ceil(Math.log2(Math.max(1, ...times) * 1.1));
  const point = (time, index) => `${index ? "L" : "M"}${300 - times.length + index} ${1 - time / top}`;
  $("latency").setAttribute("d", times.map(point).join(""));
  const texts = {
    source: news.source,
    top: `${top} ms`,
    spread: `p50 ${at(0.5)} ms, p99 ${at(0.99)} ms`,
    rate: `${news.rate_hz.toFixed(1)} Hz`,
    frames: news.frames,
    dropped: news.dropped,
    damaged: news.damaged,
    range: `${news.clear_range_m?.toFixed(1)} m`,
    speed: `${news.speed_limit_mps?.toFixed(1)} m/s`,
    "path-range": news.path_range_m ? `${news.path_range_m.toFixed(1)} m` : "none",
    "limited-by": news.limited_by?.replace("_", " ") ?? "",
  };
  for (const [id, text] of Object.entries(texts)) $(id).textContent = text;
}

async function refresh() {
  const news = await ask("state");
  if (news.pictures && document.body.dataset.mode === "watch") await showPictures(news.pictures);
  showFigures(news);
  const isStale = news.state === "stale" || news.age_ms > OLDEST_MS;
  // The old mask stays hidden until a new one has come.
  if (!isStale && !news.pictures && ["stale", "lost", "connecting"].includes(document.body.dataset.state)) return;
  const silence = news.age_ms === null ? "No frame has come yet." : `No fresh frame for ${(news.age_ms / 1000).toFixed(0)} s.`;
  showState(isStale ? "stale" : news.state, isStale ? "the source gives no fresh frame" : news.cause, "Stale", `${silence} No road is claimed.`);
}

async function watch() {
  for (;;) {
    if (document.hidden) {
      showState("connecting", "", "Connecting", "");
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    }
    try {
      await refresh();
    } catch (failure) {
      const text = failure.isRefusal ? failure.message : "The node has ended, or cannot be reached. Trying again.";
      showState("lost", "what is shown is old", "Connection lost", text);
      $("rate").textContent = "–";
      await pause(500);
    }
  }
}

watch();
