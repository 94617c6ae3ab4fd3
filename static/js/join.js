// A double tap on Start would make two raters.
let lastSent = -Infinity;
document.getElementById("join")?.addEventListener("submit", (event) => {
  if (event.timeStamp - lastSent < 5000) event.preventDefault();
  else lastSent = event.timeStamp;
});
