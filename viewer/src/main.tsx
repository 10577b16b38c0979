import { effect } from "@preact/signals";
import { render } from "preact";
import { stopAllOnServer } from "./api/client";
import { App } from "./chrome/app";
import { listenForKeys } from "./chrome/keys";
import { openOnMainWork } from "./state/opening";
import { followSelection } from "./state/selection";
import { followTrace, trace } from "./state/trace";
import { followUrl } from "./state/url";
import { baseName, printable } from "./text";
import { palette } from "./theme";

effect(() => void palette.value);
effect(() => {
  document.title = trace.value ? `${printable(baseName(trace.value.path))} · weft` : "weft";
});
addEventListener("pagehide", stopAllOnServer);
followUrl();
followSelection();
openOnMainWork();
listenForKeys();
void followTrace();
render(<App />, document.body);
