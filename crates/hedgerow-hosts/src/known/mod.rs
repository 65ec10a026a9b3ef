//! One file for each host.

hedgerow_model::register! {
    /// Claude Code is first. Of two hosts with as many signs in a payload, the earlier is taken.
    pub(crate) static HOSTS: [&dyn crate::Host] = HOST of {
        claude_code,
        cursor,
        qwen,
        gemini,
        copilot, codex, opencode, pi,
    }
}
