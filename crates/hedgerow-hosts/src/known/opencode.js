export const Hedgerow = async ({ client, directory }) => {
  const [briefings, cautions] = [new Map(), new Map()];
  let servers = [];
  const show = (answer) => {
    if (answer.notice) client.tui.showToast({ body: { message: answer.notice, variant: "warning" } }).catch(() => {});
    return answer;
  };
  const call = (input, args) => ({
    session_id: input.sessionID,
    tool_use_id: input.callID,
    tool_name: input.tool,
    tool_input: args,
    mcp_servers: servers,
  });
  return {
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {});
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const prompt = parts.map((part) => part.text ?? "").join("\n");
      cautions.set(sessionID, await tell(directory, "UserPromptSubmit", { session_id: sessionID, prompt }));
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!briefings.has(sessionID)) {
        briefings.set(sessionID, tell(directory, "SessionStart", { session_id: sessionID }).then(show));
      }
      const answers = [await briefings.get(sessionID), cautions.get(sessionID)];
      system.push(...answers.flatMap((answer) => answer?.additionalContext ?? []));
    },
    "tool.execute.before": async (input, { args }) => {
      const answer = show(await send(directory, "PreToolUse", call(input, args)));
      if (answer.permissionDecision) throw new Error(answer.permissionDecisionReason);
    },
    "tool.execute.after": async (input, output) => {
      if (!output?.content) return void (await tell(directory, "PostToolUse", call(input, input.args)));
      const content = await filtered(directory, call(input, input.args), output.content);
      if (content) Object.assign(output, { content, structuredContent: undefined });
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") await tell(directory, "Stop", { session_id: event.properties.sessionID });
    },
  };
};
