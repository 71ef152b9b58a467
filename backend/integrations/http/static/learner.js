// Sends the page's forms without leaving it, and shows the reply as it is written.
// The server decides what is a repeat, so sending again is always safe.
const byId = (id) => document.getElementById(id);
const topOf = (element) => element.getBoundingClientRect().top;
const box = byId("box");
const composer = byId("composer");
const trouble = byId("trouble");
const draftName = `draft ${composer.elements.learner.value} ${location.pathname}`;
let underWay = 0;

// A cookie, so that the server knows the learner's day when they next open the page, before any script has run.
function keepZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  document.cookie = `studymate_zone=${zone}; max-age=31536000; samesite=lax`;
}

// What is typed, or on its way, outlasts a reload. `seen` tells afterwards whether it arrived.
function keepDraft(text, seen = null) {
  sessionStorage.setItem(draftName, JSON.stringify({ text, seen }));
}

function restoreDraft() {
  const draft = JSON.parse(sessionStorage.getItem(draftName));
  if (!draft || box.value) return;
  const hasArrived = draft.seen !== null && draft.seen !== composer.elements.seen.value;
  if (!hasArrived) box.value = draft.text;
}

// A reply that is too long for the window is shown from its start, where the mark is.
function scrollToLatest() {
  const log = byId("log");
  log.scrollTop = 0; // The log is laid out from its end.
  log.scrollTop = Math.min(0, topOf(byId("lines").lastElementChild) - topOf(log) - 8);
}

function scrollToCurrentTopic() {
  for (const here of document.querySelectorAll(".topics [aria-current]")) {
    const list = here.parentElement;
    list.scrollTop += topOf(here) - topOf(list) - (list.clientHeight - here.offsetHeight) / 2;
  }
}

function showTrouble(name) {
  trouble.textContent = trouble.dataset[name];
  trouble.hidden = false;
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (unread + chunk.value).split("\n\n");
    unread = blocks.pop();
    for (const block of blocks) {
      if (block.startsWith(":")) continue; // A comment, which keeps the connection alive.
      const [, name, data] = block.match(/^event: (.*)\ndata: (.*)$/);
      yield { name, html: JSON.parse(data) };
    }
  }
}

// Returns whether the message came too late, and was not stored.
function showLesson(html) {
  const changes = document.createElement("template");
  changes.innerHTML = html;
  const wasOvertaken = changes.content.getElementById("overtaken") !== null;
  // Two messages were under way, and the other's reply was the later.
  if (Number(changes.content.querySelector("[name=seen]").value) < Number(composer.elements.seen.value)) return wasOvertaken;
  for (const element of [...changes.content.children]) byId(element.id).replaceWith(element);
  const reply = byId("lines").lastElementChild.querySelector(".words");
  byId("spoken").replaceChildren(reply.cloneNode(true));
  return wasOvertaken;
}

// Returns the status of a refusal, 0 where the connection failed, 409 where the lesson had moved on, or 200.
async function exchange(fields, replyBubble) {
  try {
    const request = { method: "POST", body: fields, headers: { Accept: "text/event-stream" } };
    const response = await fetch(composer.action, request);
    if (!response.ok) return response.status;
    for await (const { name, html } of events(response)) {
      if (name === "reply") replyBubble.innerHTML = html;
      if (name === "lesson") return showLesson(html) ? 409 : 200;
    }
  } catch {
    // The same as a stream that ends early.
  }
  return 0;
}

function showPending(words) {
  const [own, reply] = byId("exchange").content.cloneNode(true).children;
  own.querySelector("p").textContent = words;
  byId("lines").append(own, reply);
  scrollToLatest();
  return [own, reply];
}

function countSending(change) {
  underWay += change;
  document.body.classList.toggle("sending", underWay > 0);
}

async function send(form, button) {
  const fields = new URLSearchParams(new FormData(form, button));
  keepZone();
  const typed = fields.get("text") ?? "";
  const words = fields.getAll("said").join(", ") || typed.replace(/^\s*\n/, "").trimEnd();
  if (!words) return showTrouble("empty");
  // What is typed goes at once, even while the tutor is writing: it may say that someone is in danger.
  if (underWay && !typed) return showTrouble("busy");
  const wasByKeyboard = document.activeElement.matches(":focus-visible");
  countSending(1);
  trouble.hidden = true;
  if (typed) {
    keepDraft(typed, fields.get("seen"));
    box.value = "";
  }

  const [own, reply] = showPending(words);
  const status = await exchange(fields, reply.querySelector(".words"));
  own.remove();
  reply.remove();
  countSending(-1);
  if (trouble.textContent === trouble.dataset.busy) trouble.hidden = true;

  if (typed && status !== 200) box.value = [typed, box.value].filter(Boolean).join("\n");
  keepDraft(box.value);
  // Signed out, or someone else has signed in.
  if (status === 401 || status === 403) return location.reload();
  if (status !== 200 && status !== 409) showTrouble(status === 429 ? "tooFast" : "failed");
  scrollToCurrentTopic();
  scrollToLatest();
  byId("overtaken")?.scrollIntoView({ block: "nearest" });
  // After a tap, focus would open the phone's keyboard over the reply.
  if (wasByKeyboard || matchMedia("(pointer: fine)").matches) box.focus();
}

document.addEventListener("submit", (event) => {
  if (!event.target.closest(".chat")) return;
  event.preventDefault();
  send(event.target, event.submitter);
});

// A quick reply puts a new button under the pointer before a double click's second press.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".chat button")) event.preventDefault();
});

// A phone's keyboard has no Shift+Enter, so there Enter makes a line and the button sends.
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  send(composer);
});

box.addEventListener("input", () => keepDraft(box.value));
document.querySelector(".folded").addEventListener("toggle", scrollToCurrentTopic);
// A picture takes its room only once it has loaded.
byId("log").addEventListener("load", scrollToLatest, true);
keepZone();
restoreDraft();
scrollToCurrentTopic();
scrollToLatest();
