// Runs the TypeScript adapter in the real SDK, in a project with a ledger.

import { query } from "@anthropic-ai/claude-agent-sdk";
import { hooks } from "gates-cli/claude";

let verdict = "none";
const onResult = (result: { verdict: string }) => {
  verdict = result.verdict;
};
const options = { hooks: hooks({ approve: true, onResult }), allowedTools: ["Bash"] };
for await (const _ of query({ prompt: "Put the fix in place.", options })) {
  // Only the verdict matters.
}
console.log(verdict);
