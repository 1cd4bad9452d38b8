
// The handles and the form. `edit` holds only what the user has changed; the node turns it into a preview and TOML.

const HORIZON_COLUMNS = [0.15, 0.85];
const LEAST_PATCH = 0.05;
const FIELDS = ["height_m", "field_of_view_deg", "pitch_deg"];
const EDGES = ["left_fraction", "top_fraction", "right_fraction", "bottom_fraction"];
const BONNET = [[0, 1], [0.1, 0.94], [0.3, 0.91], [0.7, 0.91], [0.9, 0.94], [1, 1]];

let edit = {};
let preview = null;
let edits = 0;

const within = (value, low, high) => Math.round(1000 * Math.min(high, Math.max(low, value))) / 1000;
const patchOf = (edges) => Object.fromEntries(EDGES.map((name, index) => [name, within(edges[index], 0, 1)]));
const patches = () => edit.patch ?? (preview.patch.length ? preview.patch : [patchOf(preview.pictures.patch_bounds)]);
const bonnet = () => edit.bonnet ?? preview.bonnet;
const horizon = () => edit.horizon ?? preview.sketch?.horizon ?? Array(2).fill(preview.horizon_fraction ?? 0.45);
const path = (points) => points.map((point, index) => `${index ? "L" : "M"}${point.join(" ")}`).join("");

function change(changes) {
  Object.assign(edit, changes);
  if (changes.horizon) delete edit.pitch_deg;
  edits += 1;
  // Settings that are not yet those of the handles must not be saved.
  $("save").disabled = true;
  draw();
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
    const [left, top, right, bottom] = EDGES.map((name) => patch[name]);
    const become = (...edges) => ({ patch: all.with(index, patchOf(edges)) });
    const move = (dx, dy) => {
      [dx, dy] = [within(dx, -left, 1 - right), within(dy, -top, 1 - bottom)];
      return become(left + dx, top + dy, right + dx, bottom + dy);
    };
    things.push({ kind: "patch", d: `${path([[left, top], [right, top], [right, bottom], [left, bottom]])}Z`, move });
    things.push({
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
    const node = parent.children[index] ?? parent.appendChild(make());
    node.setAttribute("class", thing.kind);
    node.move = thing.move;
    update(node, thing);
  });
}

function draw() {
  if (!preview) return;
  const things = draggables();
  const shape = () => document.createElementNS($("shapes").namespaceURI, "path");
  arrange($("shapes"), things.filter((thing) => thing.d), shape, (node, { d }) => node.setAttribute("d", d));
  arrange($("handles"), things.filter((thing) => thing.at), () => element("button"), (node, { at, name }) => {
    Object.assign(node.style, placed(...at));
    node.setAttribute("aria-label", name);
  });
  $("bonnet").setAttribute("d", bonnet().length ? `${path(bonnet())}Z` : "");
  $("toggle-bonnet").textContent = bonnet().length ? "Remove the bonnet" : "Outline the bonnet";
  $("toggle-ruts").textContent = patches().length > 1 ? "One patch" : "Two patches";
}

async function showPreview(fresh) {
  preview = fresh;
  await showPictures(fresh.pictures);
  $("grid").setAttribute("d", fresh.sketch?.grid ?? "");
  $("marks").replaceChildren(...(fresh.sketch?.marks ?? []).map(([metres, at]) => element("span", `${metres} m`, placed(...at))));
  const known = { ...fresh.mount, field_of_view_deg: fresh.field_of_view_deg };
  for (const id of FIELDS) if (!(id in edit) && document.activeElement !== $(id)) $(id).value = known[id] ?? "";
  $("field_of_view_deg").disabled = fresh.is_calibrated;
  $("hint").textContent = fresh.sketch
    ? "The metres are right only if the blue line lies on the true horizon."
    : "With the height, the field of view and the horizon, a metre grid appears.";
  draw();
}

async function previewForever() {
  for (;;) {
    const asked = edits;
    if (document.body.dataset.mode === "setup" && !document.hidden) {
      const fresh = await ask("preview", edit).catch(() => ({ error: "the node does not answer" }));
      if (!fresh.error && document.body.dataset.mode === "setup") await showPreview(fresh);
      $("error").textContent = fresh.error ?? "";
      // Text that is being selected is left alone.
      if ($("toml").value !== (fresh.toml ?? "")) $("toml").value = fresh.toml ?? "";
      $("save").disabled = !!fresh.error || asked !== edits;
    }
    for (let waits = 0; waits < 10 && asked === edits; waits += 1) await pause(30);
  }
}

$("stage").addEventListener("pointerdown", (down) => {
  const [{ move }, box] = [down.target, $("stage").getBoundingClientRect()];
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

for (const id of FIELDS) {
  $(id).addEventListener("input", () => {
    if (id === "pitch_deg") delete edit.horizon;
    change({ [id]: Number.isFinite($(id).valueAsNumber) ? $(id).valueAsNumber : null });
    // With no mount yet, the horizon that is drawn is the one that is meant.
    if (preview && !preview.mount && edit.height_m && !Number.isFinite(edit.pitch_deg) && id !== "pitch_deg") {
      change({ horizon: horizon() });
    }
  });
}
$("toggle-bonnet").onclick = () => preview && change({ bonnet: bonnet().length ? [] : BONNET });
$("toggle-ruts").onclick = () => {
  if (!preview) return;
  const { top_fraction: top, bottom_fraction: bottom } = patches()[0];
  const columns = patches().length > 1 ? [[0.4, 0.6]] : [[0.3, 0.42], [0.58, 0.7]];
  change({ patch: columns.map(([left, right]) => patchOf([left, top, right, bottom])) });
};
$("undo").onclick = () => {
  edit = {};
  change({});
};
$("save").onclick = () => {
  const href = `data:application/toml,${encodeURIComponent($("toml").value)}`;
  Object.assign(element("a"), { href, download: "roadseg.toml" }).click();
};
for (const mode of ["watch", "setup"]) {
  $(mode).onclick = () => {
    document.body.dataset.mode = mode;
    for (const other of ["watch", "setup"]) $(other).setAttribute("aria-pressed", other === mode);
    change({});
  };
}

previewForever();
