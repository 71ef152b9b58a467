// The server knows only UTC. The console works without this, and then shows dates alone.
const midnight = (time) => new Date(time).setHours(0, 0, 0, 0);

for (const element of document.querySelectorAll("time")) {
  const time = new Date(element.dateTime);
  const daysAgo = Math.round((midnight(Date.now()) - midnight(time)) / 86400000);
  const year = daysAgo > 300 ? "numeric" : undefined;
  const date = time.toLocaleDateString([], { day: "numeric", month: "short", year });
  const clock = time.toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  element.textContent = `${["Today", "Yesterday"][daysAgo] ?? date}, ${clock}`;
}

// A double click sends one form. Its second press may come before the next page, or land on a button of that page.
let hasJustSent = false;

document.addEventListener("submit", (event) => {
  if (hasJustSent) return event.preventDefault();
  hasJustSent = true;
  setTimeout(() => (hasJustSent = false), 2000); // The page may stay, if loading the next is stopped.
});

document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

// A form that waits for a model says so, and is not sent again meanwhile.
for (const waiting of document.querySelectorAll(".waiting")) {
  const form = waiting.closest("form");
  const setWaiting = (isWaiting) => {
    waiting.hidden = !isWaiting;
    form.querySelector("button").disabled = isWaiting;
  };
  form.addEventListener("submit", () => setWaiting(!hasJustSent));
  addEventListener("pageshow", () => setWaiting(false));
}

for (const button of document.querySelectorAll("button.print")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}
