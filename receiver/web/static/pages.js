// Every page works without this script. It only saves clicks.
const all = (selector) => document.querySelectorAll(selector);

function choose(trace) {
  for (const other of all(".trace[open]")) if (other !== trace) other.open = false;
  trace.open = true;
  markChosen();
}

function markChosen() {
  for (const number of all("a.number")) {
    number.classList.toggle("chosen", document.getElementById(number.hash.slice(1)).open);
  }
}

function reveal(id) {
  const target = id && document.getElementById(id);
  if (!target) return;
  if (target.matches(".trace")) choose(target);
  for (let fold = target; (fold = fold.parentElement.closest("details")); ) fold.open = true;
  target.scrollIntoView({ block: target.matches("mark") ? "center" : "nearest" });
}

document.addEventListener("click", (event) => {
  const number = event.target.closest("a.number");
  if (!number) return;
  event.preventDefault();
  const id = number.hash.slice(1);
  history.replaceState(null, "", number.hash);
  reveal(id);
  document.getElementById(id).querySelector("summary").focus({ preventScroll: true });
});
for (const trace of all(".trace")) trace.addEventListener("toggle", markChosen);
addEventListener("hashchange", () => reveal(location.hash.slice(1)));
reveal(location.hash.slice(1));
markChosen();

let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...all("details:not([open])")];
  for (const details of unfolded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of unfolded) details.open = false;
});
for (const button of all("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

for (const form of all("form[data-submit]")) {
  form.addEventListener("change", (event) => event.target.matches("select") && form.requestSubmit());
  // Blank filters stay out of the address.
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
}

for (const button of all("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    document.getElementById(button.dataset.copy).select();
    // navigator.clipboard is missing over plain HTTP, where many a home server is.
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C to copy";
  });
}

for (const notice of all("[data-waiting]")) {
  setInterval(async () => {
    if (document.hidden) return;
    const news = await fetch(notice.dataset.waiting).then((reply) => reply.json()).catch(() => null);
    if (news && (news.run_id || (news.refused_at ?? "") !== notice.dataset.refusedAt)) location.reload();
  }, 2000);
}
