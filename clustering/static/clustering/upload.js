// Show how much has been sent, and refuse what is too large before sending any of it.
const form = document.getElementById("upload");
const problem = document.getElementById("problem");
const sending = document.getElementById("sending");
const megabytes = (bytes) => `${(bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 0 })} MB`;

function show(message) {
  const busy = !message;
  problem.textContent = message;
  problem.hidden = busy;
  sending.hidden = !busy;
  form.querySelector("button").disabled = busy;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const files = [...form.elements.files.files];
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > Number(form.dataset.mostBytes) || files.length > Number(form.dataset.mostFiles)) {
    return show(form.dataset.tooMuch);
  }
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => {
    sending.querySelector("progress").value = loaded / total;
    sending.querySelector("p").textContent = loaded < total ? `${megabytes(loaded)} of ${megabytes(total)}` : "Storing…";
  };
  request.onerror = () => show("The connection broke during the upload. Send the files again.");
  request.onload = () => {
    if (request.status === 200) return location.assign(request.responseURL);
    const message = request.response?.getElementById("problem")?.textContent;
    show(message || `The server refused the upload (${request.status} ${request.statusText}). Reload this page and try again.`);
  };
  request.open("POST", form.action);
  request.responseType = "document";
  request.send(new FormData(form));
  show("");
});
