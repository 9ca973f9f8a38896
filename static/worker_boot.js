import init from "./worker.js"; init().catch(reportError);
