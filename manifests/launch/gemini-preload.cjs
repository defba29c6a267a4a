// Node runs this before Gemini CLI, which has no option for adding a hook to one session. It shows
// Gemini one more extension, the one beside this file, so the user's own folder is used as it is.
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const extensions = path.join(process.env.GEMINI_CLI_HOME || os.homedir(), ".gemini", "extensions");
const { existsSync } = fs;
const { readdir } = fs.promises;

fs.existsSync = (file) => file === extensions || existsSync(file);
fs.promises.readdir = async (folder, ...options) => {
  if (folder !== extensions || options.length > 0) return readdir(folder, ...options);
  const installed = existsSync(folder) ? await readdir(folder) : [];
  return [...installed, path.relative(folder, path.join(__dirname, "extension"))];
};
require("node:module").syncBuiltinESMExports();

// Told of a newer version, Gemini would install it globally with npm.
const { fetch } = globalThis;
globalThis.fetch = (request, ...options) =>
  /\/@google%2fgemini-cli$/i.test(request?.url ?? request)
    ? Promise.resolve(new Response(null, { status: 404 }))
    : fetch(request, ...options);
