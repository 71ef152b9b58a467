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
