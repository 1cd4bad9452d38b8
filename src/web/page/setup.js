// The form. `edit` and `typed` hold only what the user has changed; the node turns them into a preview and TOML.

const FIELDS = {
  height_m: { least: 0.03, most: 10, unit: " m" },
  field_of_view_deg: { least: 10, most: 150, unit: "°" },
  pitch_deg: { least: -30, most: 80, unit: "°" },
  yaw_deg: { least: -45, most: 45, unit: "°" },
};
const BONNET = [[0, 1], [0.1, 0.94], [0.3, 0.91], [0.7, 0.91], [0.9, 0.94], [1, 1]];

let { edit = {}, typed = {} } = JSON.parse(sessionStorage.edits ?? "{}");
let preview = null;
// The count of changes, and the one that the settings on the page are of.
let [edits, previewed] = [0, -1];

function change(changes) {
  Object.assign(edit, changes);
  if (changes.horizon) delete typed.pitch_deg;
  sessionStorage.edits = JSON.stringify({ edit, typed });
  edits += 1;
  // Settings that are not yet those of the handles must not be saved.
  $("save").disabled = true;
  draw();
}

// A decimal comma is a point. Nothing else is guessed at.
function numberOf(text) {
  const plain = text.trim().replace(",", ".").replace("−", "-");
  return /^[-+]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}

function faultOf(id) {
  const [{ least, most, unit }, text] = [FIELDS[id], $(id).value.trim()];
  const isMounting = preview?.had_mount || ["height_m", "pitch_deg", "yaw_deg"].some((other) => typed[other]);
  if (!text) return isMounting && ["height_m", "field_of_view_deg"].includes(id) ? "Metres need this number." : "";
  if (!(id in typed)) return "";
  if (Number.isNaN(numberOf(text))) return "Give a number, such as 1.5.";
  return numberOf(text) < least || numberOf(text) > most ? `Give ${least} to ${most}${unit}.` : "";
}

// Shows each field's fault beside it, and returns the numbers if there is none.
function readFields() {
  const faults = Object.keys(FIELDS).map((id) => [id, faultOf(id)]);
  for (const [id, fault] of faults) {
    showTexts({ [`${id}-fault`]: fault });
    $(id).setAttribute("aria-invalid", !!fault);
  }
  const numbers = Object.entries(typed).filter(([, text]) => text).map(([id, text]) => [id, numberOf(text)]);
  return preview && faults.some(([, fault]) => fault) ? null : Object.fromEntries(numbers.filter(([id]) => !faultOf(id)));
}

function showFound({ pitch_deg, yaw_deg, bonnet }) {
  const parts = [pitch_deg !== null && `pitch ${pitch_deg}°, yaw ${yaw_deg}°`, bonnet && "a bonnet"].filter(Boolean);
  $("use-found").hidden = !parts.length;
  showTexts({ "use-found": `Use what the node found: ${parts.join(", ")}` });
}

function hintOf({ sketch, mount, had_mask_image }) {
  const metres = sketch ? "The metres are right only if the blue line lies on the true horizon."
    : mount ? "With no pitch, the node finds it as it runs. Drag the horizon to give one."
    : "With the height, the field of view and the horizon, a metre grid appears.";
  if (!had_mask_image) return metres;
  return `${metres} ${bonnet().length ? "This outline replaces the bonnet's image; remove it to have that back." : "The bonnet comes from an image."}`;
}

async function showPreview(fresh) {
  preview = fresh;
  await showPictures(fresh.pictures);
  showState(fresh.state, `with these settings, ${fresh.cause}`, "", "");
  showMetres(fresh.metres);
  showFound(fresh.found);
  $("grid").setAttribute("d", fresh.sketch?.grid ?? "");
  $("marks").replaceChildren(...(fresh.sketch?.marks ?? []).map(([metres, at]) => element("span", `${metres} m`, placed(...at))));
  const known = { ...fresh.mount, field_of_view_deg: fresh.field_of_view_deg };
  for (const id in FIELDS) {
    $(id).placeholder = id in typed && ["pitch_deg", "yaw_deg"].includes(id) ? known[id] ?? "" : "";
    if (!(id in typed) && document.activeElement !== $(id)) $(id).value = known[id] ?? "";
  }
  $("field_of_view_deg").disabled = fresh.is_calibrated;
  showTexts({ hint: hintOf(fresh) });
  draw();
}

// The settings stay on the page when the node is out of reach, and can be saved if nothing has changed since.
async function updatePreview() {
  const [asked, numbers] = [edits, readFields()];
  const fresh = numbers && await ask("preview", { ...edit, ...numbers }).catch(() => ({ error: "The node does not answer.", isLost: true }));
  if (fresh?.toml && isSettingUp()) {
    await showPreview(fresh);
    previewed = readFields() ? asked : -1;
  } else if (!fresh?.isLost) previewed = -1;
  showTexts({ error: fresh?.error ?? "" });
  const toml = previewed < 0 ? "" : fresh?.toml ?? $("toml").value;
  if ($("toml").value !== toml) $("toml").value = toml;
  $("save").disabled = previewed !== edits;
}

async function previewForever() {
  for (;;) {
    const asked = edits;
    if (isSettingUp() && !document.hidden) await updatePreview();
    for (let waits = 0; waits < 10 && asked === edits; waits += 1) await pause(30);
  }
}

function type(texts, changes = {}) {
  for (const [id, text] of Object.entries(texts)) $(id).value = typed[id] = `${text}`;
  change(changes);
}

for (const id in FIELDS) {
  $(id).value = typed[id] ?? "";
  $(id).oninput = () => {
    typed[id] = $(id).value.trim();
    change({});
  };
}
$("use-found").onclick = () => {
  const { pitch_deg, yaw_deg, bonnet } = preview.found;
  type(pitch_deg === null ? {} : { pitch_deg, yaw_deg }, bonnet ? { bonnet } : {});
};
$("toggle-bonnet").onclick = () => preview && change({ bonnet: bonnet().length ? [] : preview.found.bonnet ?? BONNET });
// Two patches lie to each side of the one, and the one is the gap between them.
$("toggle-ruts").onclick = () => {
  if (!preview) return;
  const sorted = patches().map(edgesOf).sort((a, b) => a[0] - b[0]);
  const [[left, top, right, bottom], last] = [sorted[0], sorted.at(-1)];
  const width = Math.max(LEAST_PATCH, 0.6 * (right - left));
  const two = [[left - width, left], [right, right + width]].map(([from, to]) => [Math.min(from, 1 - LEAST_PATCH), Math.max(to, LEAST_PATCH)]);
  const one = last[0] - right >= LEAST_PATCH ? [[right, last[0]]] : [[left, last[2]]];
  change({ patch: (sorted.length > 1 ? one : two).map(([from, to]) => patchOf([from, top, to, bottom])) });
};
$("undo").onclick = () => {
  [edit, typed] = [{}, {}];
  for (const id in FIELDS) $(id).value = "";
  preview = null;
  change({});
};
$("save").onclick = () => {
  const href = `data:application/toml,${encodeURIComponent($("toml").value)}`;
  Object.assign(element("a"), { href, download: "roadseg.toml" }).click();
};
for (const mode of ["watch", "setup"]) {
  $(mode).onclick = () => {
    document.body.dataset.mode = mode;
    press([$("watch"), $("setup")], $(mode));
    change({});
  };
}

previewForever();
