export default function (pi) {
  let briefing = {};
  const session = (ctx) => ({ session_id: ctx.sessionManager.getSessionId() });
  const call = (event, ctx) => ({
    ...session(ctx),
    tool_use_id: event.toolCallId,
    tool_name: event.toolName,
    tool_input: event.input,
  });
  const show = (answer, ctx) => {
    if (answer.notice && ctx.hasUI) ctx.ui.notify(answer.notice, "warning");
    return answer;
  };
  pi.on("session_start", async (_, ctx) => {
    briefing = show(await tell(ctx.cwd, "SessionStart", session(ctx)), ctx);
  });
  pi.on("before_agent_start", async ({ prompt, systemPrompt }, ctx) => {
    const caution = await tell(ctx.cwd, "UserPromptSubmit", { ...session(ctx), prompt });
    const added = [briefing, caution].flatMap((answer) => answer.additionalContext ?? []);
    if (added.length) return { systemPrompt: [systemPrompt, ...added].join("\n\n") };
  });
  pi.on("tool_call", async (event, ctx) => {
    const answer = show(await send(ctx.cwd, "PreToolUse", call(event, ctx)), ctx);
    if (answer.permissionDecision) return { block: true, reason: answer.permissionDecisionReason };
  });
  pi.on("tool_result", async (event, ctx) => {
    if (!event.toolName.startsWith("mcp__")) {
      return void (await tell(ctx.cwd, event.isError ? "PostToolUseFailure" : "PostToolUse", call(event, ctx)));
    }
    const content = await filtered(ctx.cwd, call(event, ctx), event.content);
    if (content) return { content };
  });
  pi.on("agent_end", async (_, ctx) => void (await tell(ctx.cwd, "Stop", session(ctx))));
}
