document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const field = target.parentElement.querySelector("input");
  field.select();
  // Browsers offer the clipboard only over HTTPS or on this machine. Elsewhere the selection has to do.
  await navigator.clipboard?.writeText(field.value);
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
});

document.addEventListener("htmx:after:request", ({ target, detail }) => {
  if (target.matches("[data-clears]") && detail.ctx.response.status < 400) target.reset();
});
