/** @import { ListedKey } from "./api.js" */
import { find } from "./dom.js";
import { pointKeyLinks, searchKeys } from "./key-list.js";
import { showKey } from "./key-view.js";
import { currentPlace, goTo, linkTo } from "./place.js";
import { drawServer, watchServer } from "./server-view.js";
import { keyName } from "./text.js";

const welcome = find("welcome", HTMLElement);

/** @type {string | undefined} */
let listedDatabase;
/** @type {ListedKey | undefined} */
let largestKey;

/** @param {ListedKey | undefined} largest */
function onKeysListed(largest) {
  largestKey = largest;
  render();
  const searching = find("search", HTMLInputElement).value !== "";
  welcome.hidden = searching || currentPlace().key !== undefined;
}

/**
 * @param {"visitors" | "server"} name
 * @param {boolean} shown
 */
function showView(name, shown) {
  find(name, HTMLElement).hidden = !shown;
  const link = find(`show-${name}`, HTMLAnchorElement);
  link.ariaCurrent = String(shown);
  link.href = linkTo({ view: name === "server" ? name : undefined });
}

function render() {
  const { view, db = "0" } = currentPlace();
  showView("visitors", view !== "server");
  showView("server", view === "server");
  if (view === "server") {
    document.title = "Server · Cardis";
    return drawServer();
  }
  if (db !== listedDatabase) {
    listedDatabase = db;
    largestKey = undefined;
    searchKeys(onKeysListed);
  }
  const key = currentPlace().key ?? largestKey?.key;
  history.replaceState(null, "", location.href.replace(/#.*|$/, () => linkTo({ key })));
  document.title = key === undefined ? "Cardis" : `${keyName(key)} · Cardis`;
  find("detail", HTMLElement).hidden = key === undefined;
  pointKeyLinks();
  if (key === undefined) return;
  welcome.hidden = true;
  showKey({ ...currentPlace(), key });
}

const databases = find("database", HTMLSelectElement);
databases.addEventListener("change", () => {
  goTo({ db: databases.value, key: undefined, other: undefined });
});
addEventListener("hashchange", render);
render();
watchServer();
