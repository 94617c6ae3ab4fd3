// Digit keys press the control that carries them in data-key, unless someone is typing.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (control) {
    event.preventDefault();
    control.click();
  }
});

const alertBox = () => document.getElementById("alert");

// The server words its own errors. Only silence needs wording here.
document.addEventListener("htmx:error", (event) => {
  if (event.detail.error?.name === "AbortError") return;
  alertBox().replaceChildren(document.getElementById("offline").content.cloneNode(true));
});

document.addEventListener("htmx:after:request", (event) => {
  const { request, response } = event.detail.ctx;
  const recovered = request.method !== "GET" || alertBox().querySelector("[data-offline]");
  if (response?.status < 400 && recovered) alertBox().replaceChildren();
});

document.addEventListener("click", (event) => {
  if (event.target.closest("#alert button")) alertBox().replaceChildren();
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(event.target)) menu.open = false;
  }
});

// A field marked data-grows gains an empty twin once it is the last and has text.
document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-grows]:last-of-type") && target.value) {
    const twin = target.cloneNode();
    twin.value = "";
    twin.removeAttribute("data-htmx-powered");
    target.after(twin);
    htmx.process(twin);
  }
});
