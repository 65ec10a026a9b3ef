// Written by `hedgerow install`, which replaces it. `hedgerow uninstall` removes it.
import { execFile } from "node:child_process";

const [program, host] = ["PROGRAM", "HOST"];

// Gives the hook an event in Claude Code's form. It rejects if the hook gives no valid answer.
function send(cwd, event, fields) {
  return new Promise((resolve, reject) => {
    // The host would wait for ever.
    const options = { cwd, timeout: 15000, killSignal: "SIGKILL", maxBuffer: 1 << 28 };
    const child = execFile(program, ["hook", host], options, (error, output) => {
      try {
        if (error) throw error;
        const answer = output.trim() ? JSON.parse(output) : {};
        resolve({ notice: answer.systemMessage, ...answer.hookSpecificOutput });
      } catch (cause) {
        reject(new Error(`hedgerow could not check this: ${cause.message}. Ask the person to run \`hedgerow doctor\`.`));
      }
    });
    // A hook that ends before it has read all is reported above.
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name: event, cwd, ...fields }));
  });
}

// For events whose failure must stop nothing.
const tell = (...event) => send(...event).catch((error) => ({ notice: error.message }));

// What the model gets in place of an MCP tool's result, if anything.
const filtered = (cwd, call, content) =>
  send(cwd, "PostToolUse", { ...call, tool_response: content }).then(
    (answer) => answer.updatedToolOutput,
    (error) => [{ type: "text", text: `The result was withheld. ${error.message}` }],
  );

