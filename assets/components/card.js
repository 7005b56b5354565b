// An account card. Its HTML comes from a template that escapes users' text.

export default function (component) {
  const host = component.parentElement;
  host.container ??= host.appendChild(document.createElement("div"));
  host.container.onclick = (event) => {
    const link = event.target.closest("[data-account]");
    if (link) component.setTriggerValue("open", Number(link.dataset.account));
  };
  // Replacing equal HTML would clear the user's text selection and drop a click in progress.
  if (host.html === component.data.html) return;
  host.html = component.data.html;
  host.container.innerHTML = host.html;
}
