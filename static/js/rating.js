// The form saves itself through htmx. This adds keys, a count of the sessions seen, and a draft that
// outlives a failed save and a closed tab.
(() => {
  const form = document.getElementById("answer");
  const { value, description, reason, sessions_seen: seenField } = form.elements;
  const fields = { value, description, reason };
  const draftKey = `taskmine draft ${form.dataset.draft}`;
  const typed = () => JSON.stringify({ value: value.value, description: description.value, reason: reason.value });

  function say(text, isProblem = false) {
    const state = document.getElementById("state");
    if (state.textContent !== text) state.textContent = text;
    state.className = isProblem ? "problem" : "muted";
  }

  function focusScale() {
    (form.querySelector("[name=value]:checked") ?? value[0]).focus();
  }

  function countSessions() {
    const seen = new Set();
    const show = () => {
      const count = Math.max(seen.size, seenField.dataset.before);
      const { toSee } = form.dataset;
      seenField.value = count;
      document.getElementById("seen").textContent =
        count < toSee ? `Seen ${count} of ${toSee} sessions: scroll for the rest` : `Sessions seen: ${count}`;
    };
    const observer = new IntersectionObserver(
      (entries) => {
        for (const entry of entries) if (entry.isIntersecting) seen.add(entry.target);
        show();
      },
      { rootMargin: "0px 0px -20px" }, // A sliver at the screen's edge has not been read.
    );
    const list = document.getElementById("sessions");
    const watch = () => list.querySelectorAll("li:not(.more)").forEach((row) => observer.observe(row));
    new MutationObserver(watch).observe(list, { childList: true });
    watch();
  }

  function keepDrafts() {
    const draft = localStorage.getItem(draftKey);
    if (draft && draft !== typed()) {
      for (const [name, text] of Object.entries(JSON.parse(draft))) fields[name].value = text;
      say("Restored, but not saved yet", true);
    }
    form.addEventListener("input", () => localStorage.setItem(draftKey, typed()));
    form.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
      if (ctx.response.status < 400 && ctx.typed === typed()) localStorage.removeItem(draftKey);
    });
  }

  form.addEventListener("htmx:config:request", (event) => {
    const { ctx } = event.detail;
    const go = ctx.request.submitter?.value;
    ctx.typed = typed();
    if (go === "next" && !value.value) {
      say("Choose 1 to 5, or skip", true);
      focusScale();
      event.preventDefault();
    } else if (!go && form.dataset.leaving) {
      event.preventDefault(); // A late autosave would undo a skip.
    } else if (go) {
      form.dataset.leaving = go;
    }
  });

  function failed() {
    delete form.dataset.leaving;
    say("Not saved. Try again", true);
  }
  form.addEventListener("htmx:error", failed);
  form.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
    if (ctx.response.status >= 400) failed();
    else say("Saved");
  });
  addEventListener("online", () => document.querySelector("#state.problem") && htmx.trigger(form, "change"));
  addEventListener("pageshow", () => delete form.dataset.leaving);

  // After a digit, Tab reaches the description and Enter moves on.
  form.addEventListener("change", ({ target }) => target.name === "value" && target.focus());

  document.addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || target.matches("a, button")) return;
    event.preventDefault();
    if (target === description) reason.focus();
    else if (!event.repeat) form.querySelector("[value=next]").click();
  });

  // On a slow line, the scale can be used before any script listens.
  htmx.process(form);
  if (form.querySelector("[name=value]:checked:not([checked])")) htmx.trigger(form, "change");

  countSessions();
  keepDrafts(); // Last, since it throws where a browser forbids storage.
})();
