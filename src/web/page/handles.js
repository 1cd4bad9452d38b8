// What can be dragged on the picture, or moved with the arrow keys.

const HORIZON_COLUMNS = [0.15, 0.85];
const LEAST_PATCH = 0.05;
const EDGES = ["left_fraction", "top_fraction", "right_fraction", "bottom_fraction"];

const within = (value, low, high) => Math.round(1000 * Math.min(high, Math.max(low, value))) / 1000;
const patchOf = (edges) => Object.fromEntries(EDGES.map((name, index) => [name, within(edges[index], 0, 1)]));
const edgesOf = (patch) => EDGES.map((name) => patch[name]);
const patches = () => edit.patch ?? (preview.patch.length ? preview.patch : [patchOf(preview.pictures.patch_bounds)]);
const bonnet = () => edit.bonnet ?? preview.bonnet;
const path = (points) => points.map((point, index) => `${index ? "L" : "M"}${point.join(" ")}`).join("");

// A typed pitch moves the line, and keeps its tilt.
function horizon() {
  const drawn = preview.sketch?.horizon;
  return (typed.pitch_deg && drawn) || (edit.horizon ?? drawn ?? Array(2).fill(preview.horizon_fraction ?? 0.45));
}

// Each thing that can be dragged: a shape or a point, and what moving it by (dx, dy) from here would change.
function draggables() {
  const [all, corners, ends] = [patches(), bonnet(), horizon()];
  const slope = (ends[1] - ends[0]) / (HORIZON_COLUMNS[1] - HORIZON_COLUMNS[0]);
  const line = path([0, 1].map((x) => [x, ends[0] + slope * (x - HORIZON_COLUMNS[0])]));
  const raise = (dx, dy) => ({ horizon: ends.map((y) => within(y + dy, 0, 1)) });
  const things = [{ kind: "horizon", d: line, move: raise }, { kind: "horizon grip", d: line, move: raise }];
  ends.forEach((y, end) => {
    const move = (dx, dy) => ({ horizon: ends.with(end, within(y + dy, 0, 1)) });
    things.push({ kind: "horizon", name: `Horizon, ${end ? "right" : "left"}`, at: [HORIZON_COLUMNS[end], y], move });
  });
  all.forEach((patch, index) => {
    const [left, top, right, bottom] = edgesOf(patch);
    const become = (...edges) => ({ patch: all.with(index, patchOf(edges)) });
    const move = (dx, dy) => {
      [dx, dy] = [within(dx, -left, 1 - right), within(dy, -top, 1 - bottom)];
      return become(left + dx, top + dy, right + dx, bottom + dy);
    };
    things.push({ kind: "patch", d: `${path([[left, top], [right, top], [right, bottom], [left, bottom]])}Z`, move });
    things.push({ kind: "patch", name: "Patch, whole", at: [(left + right) / 2, (top + bottom) / 2], move }, {
      kind: "patch", name: "Patch, top left", at: [left, top],
      move: (dx, dy) => become(Math.min(left + dx, right - LEAST_PATCH), Math.min(top + dy, bottom - LEAST_PATCH), right, bottom),
    }, {
      kind: "patch", name: "Patch, bottom right", at: [right, bottom],
      move: (dx, dy) => become(left, top, Math.max(right + dx, left + LEAST_PATCH), Math.max(bottom + dy, top + LEAST_PATCH)),
    });
  });
  corners.forEach(([x, y], index) => {
    const move = (dx, dy) => ({ bonnet: corners.with(index, [within(x + dx, 0, 1), within(y + dy, 0, 1)]) });
    things.push({ kind: "bonnet", name: `Bonnet, corner ${index + 1}`, at: [x, y], move });
  });
  return things;
}

// Elements are kept from one drawing to the next, so that a drag or the keyboard's focus lasts.
function arrange(parent, things, make, update) {
  while (parent.children.length > things.length) parent.lastChild.remove();
  things.forEach((thing, index) => {
    const child = parent.children[index] ?? parent.appendChild(make());
    child.setAttribute("class", thing.kind);
    child.move = thing.move;
    update(child, thing);
  });
}

function draw() {
  if (!preview) return;
  const things = draggables();
  const shape = () => document.createElementNS($("shapes").namespaceURI, "path");
  arrange($("shapes"), things.filter((thing) => thing.d), shape, (line, { d }) => line.setAttribute("d", d));
  arrange($("handles"), things.filter((thing) => thing.at), () => element("button"), (handle, { at, name }) => {
    Object.assign(handle.style, placed(...at));
    handle.setAttribute("aria-label", name);
  });
  $("bonnet").setAttribute("d", bonnet().length ? `${path(bonnet())}Z` : "");
  $("toggle-bonnet").textContent = bonnet().length ? "Remove the bonnet" : "Outline the bonnet";
  $("toggle-ruts").textContent = patches().length > 1 ? "One patch" : "Two patches";
}

// Handles overlap on a small screen, so the nearest is taken, not the topmost.
function grabbed({ target, clientX, clientY }) {
  const distance = (handle) => {
    const { x, y, width, height } = handle.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  };
  return target.parentNode === $("handles") ? [...$("handles").children].sort((a, b) => distance(a) - distance(b))[0] : target;
}

$("stage").addEventListener("pointerdown", (down) => {
  const [{ move }, box] = [grabbed(down), $("stage").getBoundingClientRect()];
  if (!move) return;
  $("stage").setPointerCapture(down.pointerId);
  $("stage").onpointermove = (now) => change(move((now.clientX - down.clientX) / box.width, (now.clientY - down.clientY) / box.height));
});
$("stage").addEventListener("lostpointercapture", () => ($("stage").onpointermove = null));
$("handles").addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  change(event.target.move(0.005 * step[0], 0.005 * step[1]));
});
