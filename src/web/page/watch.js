// Asks for the node's state over and over, and shows it. Whatever the node says goes in as text, never as markup.

const $ = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
// The node answers within half a second even with no frame. On a slow link, what counts is that its answer keeps coming.
const PATIENCE_MS = 2500;
// A node that says nothing of a silence this long, and of three frames' time, is stuck.
const OLDEST_MS = 2000;
const REASONS = {
  obstacle: "an obstacle", edge: "the road's end", memory: "something seen earlier", view: "the view",
  growth: "a way that just opened", near_ground: "no road just ahead", no_pitch: "the pitch is not yet found",
  blind: "it cannot see", lag: "late images", clock: "the images' clock", stale: "no fresh frame",
};

// The last news of the node; none while it is out of reach.
let node = null;
let run = null;
const isSettingUp = () => document.body.dataset.mode === "setup";

async function ask(path, body) {
  const [silence, chunks] = [new AbortController(), []];
  let timer;
  const hear = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), PATIENCE_MS);
  };
  hear();
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const answer = await fetch(path + location.search, { ...options, signal: silence.signal });
  await answer.body.pipeTo(new WritableStream({ write: (chunk) => hear(chunks.push(chunk)), close: () => clearTimeout(timer) }));
  const text = await new Blob(chunks).text();
  if (!answer.ok) throw Object.assign(new Error(text), { isRefusal: true });
  return JSON.parse(text);
}

// Unchanged text is left alone, so that a screen reader does not repeat it and a selection lasts.
function showTexts(texts) {
  for (const [id, text] of Object.entries(texts)) if ($(id).textContent !== `${text}`) $(id).textContent = text;
}

function element(tag, text, style) {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  Object.assign(made.style, style);
  return made;
}

const placed = (x, y) => ({ left: `${100 * x}%`, top: `${100 * y}%` });

function showState(state, cause, title, text) {
  document.body.dataset.state = state;
  showTexts({ state: state === "lost" ? "no connection" : state, cause, "notice-title": title, "notice-text": text });
}

function showMetres({ clear_range_m, speed_limit_mps, limited_by, path_range_m, steer_curvature_per_m: steer }) {
  $("metres").hidden = !limited_by;
  if (!limited_by) return;
  const bend = Math.abs(steer) < 0.1 / path_range_m ? "straight" : steer > 0 ? "left" : "right";
  showTexts({
    range: clear_range_m === null ? "unknown" : `${clear_range_m.toFixed(1)} m`,
    speed: `${speed_limit_mps.toFixed(1)} m/s`,
    "limited-by": REASONS[limited_by],
    "path-range": path_range_m ? `${path_range_m.toFixed(1)} m, ${bend}` : "none",
  });
}

function showColours(id, swatches) {
  const block = ({ rgb, weight }) =>
    Object.assign(element("div", "", { flex: weight, background: `rgb(${rgb})` }), { title: `${Math.round(100 * weight)}%` });
  $(id).replaceChildren(...swatches.map(block));
}

function showMap(map) {
  $("map").hidden = !map;
  $("no-map").hidden = !!map;
  const isDue = node?.has_mount && !isSettingUp();
  showTexts({ "no-map": isDue ? "The map comes with the frames." : "Metres need the camera's height and field of view. Give them under Set up." });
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

function clearPictures() {
  for (const image of document.images) image.removeAttribute("src");
  for (const id of ["patch", "path"]) for (const shape of ["d", "points"]) $(id).removeAttribute(shape);
  showMap(null);
  showColours("road-colours", []);
  showColours("other-colours", []);
}

function showFigures(news) {
  const times = news.latency_us.map((microseconds) => microseconds / 1000);
  const sorted = [...times].sort((a, b) => a - b);
  const at = (share) => (sorted[Math.floor(share * (sorted.length - 1))] ?? 0).toFixed(2);
  const top = 2 ** Math.ceil(Math.log2(Math.max(1, ...times) * 1.1));
  const point = (time, index) => `${index ? "L" : "M"}${300 - times.length + index} ${1 - time / top}`;
  $("latency").setAttribute("d", times.map(point).join(""));
  showTexts({
    source: news.source,
    top: `${top} ms`,
    spread: `p50 ${at(0.5)} ms, p99 ${at(0.99)} ms`,
    rate: `${news.rate_hz.toFixed(1)} Hz`,
    frames: news.frames,
    dropped: news.dropped,
    damaged: news.damaged,
  });
}

async function refresh() {
  node = await ask(isSettingUp() ? "figures" : "state");
  if (node.run !== run) clearPictures();
  run = node.run;
  showFigures(node);
  const isStale = !node.has_ended && (node.state === "stale" || node.age_ms > Math.max(OLDEST_MS, 3000 / (node.rate_hz || 0.2)));
  if (isSettingUp() && node.frames) return pause(200);
  if (node.pictures) await showPictures(node.pictures);
  showMetres(node.metres);
  if (node.has_ended) return showState("ended", "the source has no more frames", "", "");
  // The old mask stays hidden until a new one has come.
  if (!isStale && !node.pictures && ["stale", "lost", "connecting"].includes(document.body.dataset.state)) return;
  const silence = node.age_ms === null ? "No frame has come yet." : `No fresh frame for ${(node.age_ms / 1000).toFixed(0)} s.`;
  showState(isStale ? "stale" : node.state, isStale ? "the source gives no fresh frame" : node.cause, "Stale", `${silence} No road is claimed.`);
}

function showLoss(failure) {
  if (node?.has_ended && !failure.isRefusal) return showState("ended", "the source has no more frames, and roadseg has finished", "", "");
  node = null;
  showState("lost", "what is shown is old", "Connection lost", failure.isRefusal ? failure.message : "The node was stopped, or cannot be reached. Trying again.");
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
      showLoss(failure);
      $("rate").textContent = "–";
      await pause(500);
    }
  }
}

function press(buttons, pressed) {
  for (const button of buttons) button.setAttribute("aria-pressed", button === pressed);
}

for (const button of $("layers").children) {
  button.onclick = () => {
    document.body.dataset.layer = button.value;
    press($("layers").children, button);
  };
}

watch();
