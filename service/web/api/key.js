// The API key: asked for when the service wants one, and kept for this tab alone.

const STORED_AS = "lowdim-key";
const dialog = document.getElementById("key-dialog");
const input = document.getElementById("key");
const forget = document.getElementById("forget-key");
let asking = null;

export const currentKey = () => sessionStorage.getItem(STORED_AS);

/** Resolves to whether a key was given. Requests refused together share one prompt. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const fault = currentKey() ? "That key was not accepted. Check it and try again." : "";
    document.getElementById("key-fault").textContent = fault;
    dialog.returnValue = "";
    dialog.onclose = () => {
      const isGiven = dialog.returnValue === "given";
      if (isGiven) sessionStorage.setItem(STORED_AS, input.value.trim());
      forget.hidden = !currentKey();
      input.value = "";
      asking = null;
      resolve(isGiven);
    };
    dialog.showModal();
  });
  return asking;
}

forget.hidden = !currentKey();
forget.onclick = () => {
  sessionStorage.removeItem(STORED_AS);
  location.reload();
};
