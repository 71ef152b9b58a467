// Shows how the making of a course is going. Without this the form still works, and the browser shows that it is waiting.
const form = document.getElementById("goal-form");
const [care, trouble, step, plan] = ["care", "trouble", "step", "plan"].map((id) => document.getElementById(id));
const invitation = step.textContent;
const NO_REPLY = "The server did not answer. Reload this page to see whether your course was made.";

// `doing` is what is under way, or null.
function showStep(doing) {
  step.textContent = doing ?? invitation;
  form.querySelector("progress").hidden = !doing;
  for (const control of form.elements) control.disabled = Boolean(doing);
  care.hidden = trouble.hidden = plan.hidden = true;
}

function showFailure({ message, details }) {
  showStep(null);
  const notice = details?.concern ? care : trouble;
  notice.textContent = message;
  notice.hidden = false;
  if (details?.concern) form.elements.goal.value = "";
  form.elements.goal.focus();
}

// This page stays in view until the lesson's page has been written.
function openLesson(course) {
  showStep(`Planned “${course.title}”. Writing your first lesson…`);
  plan.replaceChildren(...course.topics.map(({ title }) => Object.assign(document.createElement("li"), { textContent: title })));
  plan.hidden = false;
  location.assign(form.dataset.lesson.replace(/COURSE$/, encodeURIComponent(course.id)));
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = JSON.stringify(Object.fromEntries(new FormData(form)));
  showStep("Planning your course…");
  try {
    const response = await fetch(form.dataset.api, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    const result = await response.json();
    if (response.ok) openLesson(result);
    else if (response.status === 401) location.reload();
    else showFailure(result.error);
  } catch {
    showFailure({ message: NO_REPLY });
  }
});

// Going back may bring this page out of the browser's cache, as it was when it was left.
addEventListener("pageshow", (event) => event.persisted && location.reload());
