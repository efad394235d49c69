// Every page works without this. It adds shortcuts, and redraws a page in place.
const PULSE_MS = 1500;
const main = () => document.querySelector("main");

// The new markup is the server's own, already escaped.
async function redraw(response) {
  if (response.status === 403) throw new Error("another launch has the port");
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const wasOpen = new Map([...main().querySelectorAll("details[id]")].map((one) => [one.id, one.open]));
  const holder = document.activeElement.closest("main [id]");
  const place = holder && focusable(holder).indexOf(document.activeElement);
  for (const one of fresh.querySelectorAll("details[id]")) one.open = wasOpen.get(one.id) ?? one.open;
  main().replaceWith(fresh.querySelector("main"));
  document.title = fresh.title;
  const again = holder && document.getElementById(holder.id);
  if (again) focusable(again)[place]?.focus({ preventScroll: true });
}

function focusable(holder) {
  return [holder, ...holder.querySelectorAll("a, button, summary, [tabindex]")];
}

function sayStopped(stopped) {
  document.getElementById("offline").hidden = !stopped;
}

async function follow() {
  const { pulse, pulseUrl } = main().dataset;
  if (!pulse) return;
  try {
    if (!document.hidden && getSelection().isCollapsed) {
      if ((await (await fetch(pulseUrl)).text()) !== pulse) await redraw(await fetch(location.href));
      sayStopped(false);
    }
  } catch {
    sayStopped(true);
  }
  setTimeout(follow, PULSE_MS);
}
setTimeout(follow, PULSE_MS);

addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.activeElement.blur();
  // A key held down must not answer one decision after another.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea")) return;
  const target = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === event.key.toLowerCase());
  if (!target) return;
  event.preventDefault();
  target.matches("input") ? target.focus() : target.click();
});

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.dataset.sent || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  form.dataset.sent = "yes";
  if (!form.matches(".mark")) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  fetch(form.action, { method: "POST", body }).then(redraw).catch(() => sayStopped(true));
});

addEventListener("pageshow", () => document.querySelectorAll("form").forEach((form) => delete form.dataset.sent));
