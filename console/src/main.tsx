import { render } from "preact";
import { start } from "./state/start";
import { App } from "./ui/App";

start();
render(<App />, document.body);
