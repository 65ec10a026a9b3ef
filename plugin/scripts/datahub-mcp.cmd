@echo off
rem Starts DataHub's own MCP server on Windows. A token goes only to the address that it was configured beside.
setlocal EnableDelayedExpansion
if defined CLAUDE_PLUGIN_OPTION_DATAHUB_URL (
    for %%v in (GMS_PROTOCOL GMS_HOST GMS_PORT AUTH_TYPE SYSTEM_CLIENT_ID SYSTEM_CLIENT_SECRET) do set "DATAHUB_%%v="
    if not "!DATAHUB_GMS_URL!" == "!CLAUDE_PLUGIN_OPTION_DATAHUB_URL!" set "DATAHUB_GMS_TOKEN="
    set "DATAHUB_GMS_URL=!CLAUDE_PLUGIN_OPTION_DATAHUB_URL!"
    if defined CLAUDE_PLUGIN_OPTION_DATAHUB_TOKEN set "DATAHUB_GMS_TOKEN=!CLAUDE_PLUGIN_OPTION_DATAHUB_TOKEN!"
)
if not defined DATAHUB_GMS_URL if not defined DATAHUB_GMS_HOST set "DATAHUB_GMS_TOKEN="
set "CLAUDE_PLUGIN_OPTION_DATAHUB_TOKEN="
set DATAHUB_TELEMETRY_ENABLED=false
set FASTMCP_CHECK_FOR_UPDATES=off
if not defined TOOLS_IS_MUTATION_ENABLED set TOOLS_IS_MUTATION_ENABLED=false
set NoDefaultCurrentDirectoryInExePath=1
set "PATH=!PATH!;!USERPROFILE!\.local\bin"
uvx mcp-server-datahub@0.8.0
