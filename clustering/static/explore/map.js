// Pan, zoom and play for the maps that the server draws. Without this script, their forms do the same a step at a time.
const FRAME_MS = 350;

function enhance(form) {
  const picture = form.querySelector("img");
  const { view, period } = form.elements;
  const play = form.querySelector("[data-play]");
  const dates = JSON.parse(document.getElementById("period-names").textContent);
  const pointers = new Map();
  let box = form.dataset.box.split(",").map(Number); // The map within the picture: left, top, width, height.
  let gesture = { x: 0, y: 0, zoom: 1 }; // Shares of the map's size, about its centre.
  let moving = Promise.resolve();
  let latest = 0;
  let timer = null;
  let wheelTimer;

  // A pane over the map shows a moved copy of it until the new picture arrives.
  const pane = Object.assign(document.createElement("div"), { className: "map-pane", tabIndex: 0 });
  pane.setAttribute("role", "application");
  pane.setAttribute("aria-label", "Map. Arrow keys pan; plus and minus zoom.");
  const sheet = pane.appendChild(document.createElement("div"));
  const copy = sheet.appendChild(Object.assign(new Image(), { alt: "", draggable: false }));
  picture.after(pane);

  function place(element, sides) {
    ["left", "top", "width", "height"].forEach((side, index) => (element.style[side] = `${sides[index] * 100}%`));
  }

  function settle() {
    const [left, top, width, height] = box;
    place(pane, box);
    place(copy, [-left / width, -top / height, 1 / width, 1 / height]);
    pane.classList.remove("moving");
    pane.classList.toggle("zoomed", Boolean(view.value));
    gesture = { x: 0, y: 0, zoom: 1 };
  }

  function located(address) {
    const url = new URL(address, location.href);
    url.searchParams.set("view", view.value);
    if (period) url.searchParams.set("period", period.value);
    return url;
  }

  async function show() {
    const turn = ++latest;
    if (period) {
      form.querySelector("output").value = dates[period.value];
      period.setAttribute("aria-valuetext", dates[period.value]);
    }
    const next = Object.assign(new Image(), { src: located(picture.src) });
    await next.decode();
    if (turn !== latest) return;
    picture.src = next.src;
    form.querySelector("[data-failed]").hidden = true;
    form.querySelectorAll("a[download]").forEach((link) => (link.href = located(link.href)));
    if (!timer) history.replaceState(null, "", located(location.href));
  }

  function fail() {
    form.querySelector("[data-failed]").hidden = false;
    stop();
  }

  function move(change) {
    moving = moving
      .then(async () => {
        const answer = await fetch(`${form.dataset.moves}&${new URLSearchParams({ view: view.value, ...change })}`);
        ({ view: view.value, box } = await answer.json());
        await show();
      })
      .catch(fail)
      .then(settle);
  }

  function adjust(dx, dy, zoom, about) {
    const rect = pane.getBoundingClientRect();
    const x = (about.clientX - rect.left) / rect.width - 0.5;
    const y = (about.clientY - rect.top) / rect.height - 0.5;
    gesture = {
      x: x + (gesture.x - x) * zoom + dx / rect.width,
      y: y + (gesture.y - y) * zoom + dy / rect.height,
      zoom: gesture.zoom * zoom,
    };
    if (copy.src !== picture.src) copy.src = picture.src;
    pane.classList.add("moving");
    sheet.style.transform = `translate(${gesture.x * 100}%, ${gesture.y * 100}%) scale(${gesture.zoom})`;
  }

  function finish() {
    const { x, y, zoom } = gesture;
    if (x || y || zoom !== 1) move({ east: -x / zoom, north: y / zoom, zoom });
  }

  pane.addEventListener("pointerdown", (event) => {
    pointers.set(event.pointerId, event);
    pane.setPointerCapture(event.pointerId);
  });
  pane.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    const reach = (pointer) => Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY) || 1;
    if (other) adjust(0, 0, reach(event) / reach(before), other);
    else adjust(event.clientX - before.clientX, event.clientY - before.clientY, 1, event);
    pointers.set(event.pointerId, event);
  });
  pane.addEventListener("pointerup", (event) => pointers.delete(event.pointerId) && !pointers.size && finish());
  pane.addEventListener("pointercancel", () => (pointers.clear(), settle()));
  pane.addEventListener("dblclick", (event) => (adjust(0, 0, 2, event), finish()));
  pane.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // A plain wheel scrolls the page. A trackpad's pinch sets ctrlKey.
    event.preventDefault();
    adjust(0, 0, Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), event);
    clearTimeout(wheelTimer);
    wheelTimer = setTimeout(finish, 200);
  }, { passive: false });
  pane.addEventListener("keydown", (event) => {
    const keys = { ArrowLeft: "west", ArrowRight: "east", ArrowUp: "north", ArrowDown: "south", "+": "in", "=": "in", "-": "out" };
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move({ move: keys[event.key] });
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.submitter?.value) move({ move: event.submitter.value });
  });

  function stop() {
    clearTimeout(timer);
    timer = null;
    if (play) play.textContent = "Play the year";
  }

  function advance() {
    period.value = (Number(period.value) % Number(period.max)) + 1;
    const shown = show().catch(fail);
    const mine = (timer = setTimeout(() => shown.then(() => timer === mine && advance()), FRAME_MS));
  }

  if (period) {
    play.hidden = false;
    form.querySelector("[data-show]").hidden = true;
    period.addEventListener("input", () => (stop(), show().catch(fail)));
    play.addEventListener("click", () => {
      if (timer) return stop();
      play.textContent = "Pause";
      advance();
    });
  }
  form.querySelector("[data-hint]").hidden = false;
  settle();
}

document.querySelectorAll("form.map").forEach(enhance);
