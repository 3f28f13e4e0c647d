// Keep #live up to date, and load the page anew once it no longer has such a part.
(async function follow() {
  for (let wait = 250; ; wait = Math.min(wait * 1.3, 1500)) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    try {
      const response = await fetch(location.href, { redirect: "manual", cache: "no-store" });
      if (response.status >= 500) continue;
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
      if (!fresh) return location.reload();
      const shown = document.getElementById("live");
      if (shown.innerHTML !== fresh.innerHTML) shown.replaceChildren(...fresh.childNodes);
    } catch {
      // The server is restarting; the work goes on when it is back.
    }
  }
})();
