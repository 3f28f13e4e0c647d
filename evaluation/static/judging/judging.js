// Keys, progress, saving as you go and enlarged pictures. The pages work without any of it.
"use strict";

const RETRY_MS = 3000;
const PATIENCE_MS = 15000;

function enlargePictures() {
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.picture");
    if (!link) return;
    event.preventDefault();
    const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged", ariaLabel: "Picture" });
    const close = Object.assign(document.createElement("button"), { textContent: "Close" });
    dialog.append(close, link.querySelector("img").cloneNode());
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
  });
}

const chosen = (item) => item.querySelector("input:checked");

function goTo(item) {
  (chosen(item) ?? item.querySelector("input")).focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

function useKeys(form, items) {
  let current = null;
  const mark = (item) => {
    current?.classList.remove("current");
    current = item;
    current?.classList.add("current");
  };
  mark(items.find((item) => !chosen(item)));
  form.addEventListener("focusin", (event) => mark(event.target.closest(".item")));

  const move = (step) => {
    const index = (current ? items.indexOf(current) : items.length) + step;
    if (index >= items.length) form.querySelector("button.send").focus();
    else goTo(items[Math.max(index, 0)]);
  };
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    // By position too, since some layouts need Shift for digits.
    const digit = /^[123]$/.exec(event.key) ?? /(?<=^Digit)[123]$/.exec(event.code);
    if (digit && current && !event.repeat) {
      const box = current.getBoundingClientRect();
      // A key never answers a group that the judge has scrolled away from.
      if (box.bottom < 0 || box.top > innerHeight) goTo(current);
      else {
        current.querySelectorAll("input")[digit[0] - 1].click();
        move(1);
      }
    } else if (event.key === "ArrowRight") move(1);
    else if (event.key === "ArrowLeft") move(-1);
    else return;
    event.preventDefault();
  });
  document.getElementById("keys")?.removeAttribute("hidden");
}

function showProgress(form, items, status) {
  const [answered, timeLeft, lease] = ["answered", "time-left", "lease"].map((id) => document.getElementById(id));
  const bar = status.querySelector("progress");
  const leaseEnd = Date.now() + 1000 * status.dataset.lease;
  const update = () => {
    const done = items.filter(chosen).length;
    const minutes = Math.ceil(((items.length - done) * status.dataset.pace) / 60);
    const held = Math.ceil((leaseEnd - Date.now()) / 60000);
    bar.value = done;
    answered.textContent = `${done} of ${items.length} answered`;
    timeLeft.textContent = minutes ? `about ${minutes} min left` : "ready to send";
    lease.textContent =
      held > 0 ? `They are held for you for ${held} more min; you can still send them after that.` : "You can still send them.";
  };
  answered.hidden = bar.hidden = false;
  form.addEventListener("change", update);
  setInterval(update, 15000);
  update();
}

// Answers that the server has not acknowledged wait in the browser. Storage may be refused inside a frame.
function waitingRoom(key) {
  return {
    read() {
      try { return JSON.parse(localStorage.getItem(key)) ?? {}; } catch { return {}; }
    },
    write(answers) {
      try {
        if (Object.keys(answers).length) localStorage.setItem(key, JSON.stringify(answers));
        else localStorage.removeItem(key);
      } catch { /* they stay in the form, and saving goes on */ }
    },
  };
}

// Returns a function that saves whatever is waiting, and resolves to whether the server took it.
function saveAsYouGo(form) {
  const note = document.getElementById("saving");
  const room = waitingRoom(form.dataset.save);
  const waiting = room.read();
  let queue = Promise.resolve(true);
  let retry;

  async function post() {
    const sent = { ...waiting };
    const request = { method: "POST", body: new URLSearchParams(sent), signal: AbortSignal.timeout?.(PATIENCE_MS) };
    const saved = await fetch(form.dataset.save, request).then((response) => response.ok, () => false);
    clearTimeout(retry);
    if (saved) {
      for (const name in sent) if (waiting[name] === sent[name]) delete waiting[name];
      room.write(waiting);
    } else retry = setTimeout(save, RETRY_MS);
    note.classList.toggle("behind", !saved);
    note.textContent = !saved ? "Not saved yet: trying again" : Object.keys(waiting).length ? "Saving" : "Saved";
    return saved;
  }
  // One request at a time, so that an older answer never lands on top of a newer one.
  const save = (always) => (queue = queue.then(() => always === true || Object.keys(waiting).length || note.className ? post() : true));

  for (const [name, choice] of Object.entries(waiting)) form.elements[name].value = choice;
  form.addEventListener("change", ({ target }) => {
    waiting[target.name] = target.value;
    room.write(waiting);
    if (!note.className) note.textContent = "Saving";
    save();
  });
  addEventListener("online", save);
  save();
  return () => save(true);
}

function guardSending(form, items, save) {
  const trouble = document.getElementById("trouble");
  let cleared = false;
  form.addEventListener("change", ({ target }) => {
    target.closest(".item").classList.remove("missing");
    if (items.every(chosen)) for (const notice of document.querySelectorAll(".notice.error")) notice.hidden = true;
  });
  form.addEventListener("submit", async (event) => {
    const button = event.submitter;
    if (cleared || button?.value === "leave") return;
    const missing = items.filter((item) => !chosen(item));
    for (const item of missing) item.classList.add("missing");
    if (!missing.length && !save) return;
    event.preventDefault();
    if (trouble) trouble.hidden = true;
    if (missing.length) {
      tell(`Nothing was sent yet. Groups without an answer: ${missing.map((item) => items.indexOf(item) + 1).join(", ")}.`);
      goTo(missing[0]);
    } else if (await save()) {
      // Only once the server answers, so that a lost connection never swaps the batch for an error page.
      cleared = true;
      form.requestSubmit(button);
      cleared = false;
    } else tell("The server can't take your answers just now. They are safe on this page: send them again in a moment.");
  });

  function tell(text) {
    if (trouble) Object.assign(trouble, { textContent: text, hidden: false });
  }
}

enlargePictures();
const form = document.querySelector("form.batch");
if (form) {
  const items = [...form.querySelectorAll(".item")];
  const status = document.querySelector(".status");
  document.body.classList.add("scripted");
  guardSending(form, items, form.dataset.save && saveAsYouGo(form));
  useKeys(form, items);
  if (status) showProgress(form, items, status);
}
